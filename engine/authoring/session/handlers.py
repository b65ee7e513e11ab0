"""Which function performs each command. Each takes the session's state, the command, its options and the reply."""

from collections.abc import Callable

from engine.authoring.session import deploying, editing, reading, requests, running, saving, uploads
from engine.language import commands

HANDLERS: dict[type, Callable[..., object]] = {
    commands.CreateNode: editing.edit,
    commands.UpdateNode: editing.edit,
    commands.PatchNode: editing.edit,
    commands.DeleteNode: editing.edit,
    commands.Connect: editing.edit,
    commands.Disconnect: editing.edit,
    commands.ImportGraph: editing.import_graph,
    commands.ImportNode: editing.import_node,
    commands.Export: editing.export,
    requests.ImportFile: editing.import_file,
    requests.ImportGiven: editing.import_given,
    requests.Build: editing.build,
    requests.Change: editing.change,
    requests.Undo: editing.undo,
    requests.SaveCopy: saving.save_copy,
    requests.Deploy: deploying.deploy,
    commands.Instantiate: running.instantiate,
    requests.Load: running.instantiate,
    requests.Upload: uploads.upload,
    commands.UploadMock: running.explain_upload,
    commands.DeleteCache: running.delete_cache,
    commands.Run: running.run,
    requests.RunAfresh: running.run_afresh,
    commands.Execute: running.execute,
    commands.Inspect: reading.inspect,
    commands.Seen: reading.seen,
    commands.EditNode: reading.edit_node,
    commands.DescribeNode: reading.describe_node,
    commands.DescribeConnection: reading.describe_connection,
    commands.DescribeGraph: reading.describe_graph,
    commands.ListThings: reading.list_things,
    commands.Help: reading.show_help,
    commands.SessionCommand: reading.session_status,
}
