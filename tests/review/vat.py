VAT = """create node root
name=vat
purpose=Add VAT
create node calc
skill=graph.math
statement[]=COMPUTE: gross -> {input.body.net} * 1.25
create node end
skill=graph.data.mapper
mapping[]=calc.result.gross -> output.body.gross
connect root to calc with then
connect calc to end with then"""
DEARER = VAT.replace("1.25", "1.5")
HUNDRED = {"name": "hundred", "body": {"net": 100}, "expect": {"body": {"gross": 125}}}
ORDER = """create node root
name=order
purpose=Price an order
create node tax
skill=graph.extension
extension=vat
input[]=input.body.net -> net
output[]=result.gross -> output.body.total
create node end
connect root to tax with then
connect tax to end with then"""


def deployed(tools, script=VAT, **arguments):
    tools.ok("build", script=script, **arguments)
    return tools.ok("deploy_graph", **{key: arguments[key] for key in arguments.keys() & {"session"}})


def gross(tools):
    return tools.ok("call_graph", graph_id="vat", body={"net": 100})["body"]["gross"]
