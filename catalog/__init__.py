"""The reference data behind help, the resources and llms.txt."""

from catalog.files import EXAMPLES, data, guide
from catalog.llms import llms_txt
from catalog.lookup import nearest_topics, topic_text, topics

__all__ = ["EXAMPLES", "data", "guide", "llms_txt", "nearest_topics", "topic_text", "topics"]
