export type SessionId = string

declare module 'claude-code' {
  interface PluginState {
    'subagent-models': {
      session: SessionId
      types: { shown?: string[]; withheld?: Record<string, string> }
    }
  }
}
