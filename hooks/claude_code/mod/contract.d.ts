export type SessionId = string

declare module 'claude-code' {
  interface PluginState {
    'subagent-models': { session: SessionId; withheld: string[] }
  }
}
