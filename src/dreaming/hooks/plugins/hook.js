// Written by `dreaming hooks install`, which overwrites any change. `dreaming hooks uninstall` removes it.
import { execFile } from "node:child_process";

const HOOK = $hook;

// Runs one of Dreaming's hooks, and gives its answer. Whatever goes wrong, the answer is empty.
function hook(action, event) {
  const [program, ...words] = [...HOOK.command, action, HOOK.agent, HOOK.folder];
  return new Promise((resolve, reject) => {
    const timeout = action === "start" ? 10000 : 5000;
    const done = (error, output) => (error ? reject(error) : resolve(output));
    const child = execFile(program, words, { timeout, cwd: event.cwd }, done);
    child.stdin.on("error", reject).end(JSON.stringify(event));
  })
    .then(JSON.parse)
    .then(({ hookSpecificOutput, systemMessage }) => ({ ...hookSpecificOutput, systemMessage }))
    .catch(() => ({}));
}
