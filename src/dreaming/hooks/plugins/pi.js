export default function (pi) {
  let brief;

  const ask = (action, name, context, fields) =>
    hook(action, {
      hook_event_name: name,
      session_id: context.sessionManager.getSessionId(),
      transcript_path: context.sessionManager.getSessionFile(),
      cwd: context.cwd,
      ...fields,
    });
  const start = async (context, source) => {
    const said = await ask("start", "SessionStart", context, { source });
    brief = said.additionalContext;
    if (said.systemMessage && context.hasUI) context.ui.notify(said.systemMessage, "info");
  };
  const takeBrief = () => {
    const taken = brief;
    brief = undefined;
    return taken;
  };

  pi.on("session_start", (_, context) => {
    const isResumed = context.sessionManager.getEntries().some((entry) => entry.type === "message");
    return start(context, isResumed ? "resume" : "startup");
  });
  pi.on("session_compact", (_, context) => start(context, "compact"));
  pi.on("session_shutdown", async (event, context) => {
    if (event.reason !== "reload") await ask("end", "SessionEnd", context);
  });

  pi.on("before_agent_start", async (event, context) => {
    const said = await ask("remind", "UserPromptSubmit", context, { prompt: event.prompt });
    const content = [takeBrief(), said.additionalContext].filter(Boolean).join("\n");
    if (content) return { message: { customType: "dreaming", content, display: false } };
  });

  pi.on("tool_call", async (event, context) => {
    if (!["bash", "edit", "write"].includes(event.toolName)) return;
    const said = await ask("remind", "PreToolUse", context, { tool_name: event.toolName, tool_input: event.input });
    if (said.permissionDecision === "deny") return { block: true, reason: said.permissionDecisionReason };
  });

  pi.on("tool_result", async (event, context) => {
    if (!event.isError && !["bash", "edit", "write"].includes(event.toolName)) return;
    const output = event.content.map((part) => part.text ?? "").join("\n");
    const said = await ask("remind", event.isError ? "PostToolUseFailure" : "PostToolUse", context, {
      tool_name: event.toolName,
      tool_input: event.input,
      [event.isError ? "error" : "tool_response"]: output,
    });
    const text = [takeBrief(), said.additionalContext].filter(Boolean).join("\n");
    if (text) return { content: [...event.content, { type: "text", text }] };
  });
}
