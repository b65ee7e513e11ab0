from pathlib import Path

import yaml

PAGE = Path(__file__).parents[2] / "docs" / "flows.md"


def test_the_example_on_the_flows_page_runs(bench):
    example = yaml.safe_load(PAGE.read_text(encoding="utf-8").split("```yaml")[1].split("```")[0])
    ran = bench.run(*example["tasks"], body={"names": ["Ada", "Bo"]})
    assert (ran.body, ran.warnings) == (["Hello, Ada", "Hello, Bo"], [])
