// Written by `engrain init`. OpenCode has no command hooks, so this plugin runs Engrain's.
// Where Engrain is not installed it does nothing.
import { execFile } from "node:child_process"
import { randomUUID } from "node:crypto"

const FILE_TOOLS = ["read", "edit", "write", "apply_patch"]

export const EngrainPlugin = async ({ directory }) => {
  const hook = (event, sessionID, payload) =>
    new Promise((resolve) => {
      const options = { cwd: directory, timeout: 10_000, windowsHide: true }
      const child = execFile("engrain", ["hook", event, "--client", "opencode"], options, (_, stdout) =>
        resolve(stdout),
      )
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify({ session_id: sessionID, cwd: directory, ...payload }))
    })
      .then((stdout) => JSON.parse(stdout).additionalContext ?? "")
      .catch(() => "")

  // The system prompt is rebuilt for every request. An unchanging text keeps the provider's cache warm.
  const briefings = new Map()

  return {
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!briefings.has(sessionID)) briefings.set(sessionID, hook("session-start", sessionID))
      const text = await briefings.get(sessionID)
      if (text) output.system.push(text)
    },

    event: async ({ event }) => {
      if (event.type !== "session.compacted") return
      const { sessionID } = event.properties
      briefings.set(sessionID, hook("session-start", sessionID, { source: "compact" }))
    },

    "chat.message": async ({ sessionID, messageID }, output) => {
      const typed = output.parts.filter((part) => part.type === "text" && !part.synthetic)
      const text = await hook("prompt", sessionID, { prompt: typed.map((part) => part.text).join("\n") })
      if (!text) return
      const id = `prt_${randomUUID().replaceAll("-", "")}`
      output.parts.push({ id, sessionID, messageID: output.message?.id ?? messageID, type: "text", text, synthetic: true })
    },

    "tool.execute.after": async ({ tool, sessionID, args }, output) => {
      if (!FILE_TOOLS.includes(tool)) return
      const tool_input = { filePath: args?.filePath, patchText: args?.patchText }
      const text = await hook("file", sessionID, { tool_name: tool, tool_input })
      if (text) output.output += `\n\n${text}`
    },
  }
}
