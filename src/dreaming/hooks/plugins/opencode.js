const TOOLS = ["bash", "edit", "write", "multiedit", "apply_patch"];

export const Dreaming = async ({ client, directory }) => {
  // OpenCode builds the system prompt anew for each request, so a session's brief is kept here.
  const briefs = new Map();
  // By session, the instruction files that came with a file that it read.
  const loaded = new Map();

  const ask = (action, name, session, fields) =>
    hook(action, { hook_event_name: name, session_id: session, cwd: directory, ...fields });
  const shown = (said) => {
    const body = { message: said.systemMessage, variant: "info" };
    if (body.message) client.tui.showToast({ body }).catch(() => {});
    return said;
  };
  const briefOf = async (session, source = "startup") => {
    if (!briefs.has(session) || source === "compact") {
      briefs.set(session, ask("start", "SessionStart", session, { source }).then(shown));
    }
    return (await briefs.get(session)).additionalContext;
  };

  return {
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const brief = sessionID && (await briefOf(sessionID));
      if (brief) output.system.push(brief);
    },

    "chat.message": async ({ sessionID }, { parts }) => {
      await briefOf(sessionID);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      const text = (await ask("remind", "UserPromptSubmit", sessionID, { prompt })).additionalContext;
      if (text) parts.push({ ...typed[0], id: `${typed[0].id}d`, text, synthetic: true });
    },

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!TOOLS.includes(tool)) return;
      const said = await ask("remind", "PreToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (said.permissionDecision === "deny") throw new Error(said.permissionDecisionReason);
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (tool === "read") loaded.set(sessionID, [...(loaded.get(sessionID) ?? []), ...(result.metadata?.loaded ?? [])]);
      if (!TOOLS.includes(tool)) return;
      const failed = Boolean(result.metadata?.exit);
      const said = await ask("remind", failed ? "PostToolUseFailure" : "PostToolUse", sessionID, {
        tool_name: tool,
        tool_input: args,
        loaded_files: loaded.get(sessionID),
        [failed ? "error" : "tool_response"]: result.output,
      });
      if (said.additionalContext) result.output += `\n${said.additionalContext}`;
    },

    event: async ({ event }) => {
      if (event.type !== "session.compacted") return;
      loaded.delete(event.properties.sessionID);
      await briefOf(event.properties.sessionID, "compact");
    },
  };
};
