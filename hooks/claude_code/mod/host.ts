// What only the host can say of its settings and agent types. It goes no further than the relay.
import type { EngineInterface, Settings } from 'claude-code'

type Registered = Record<string, { model?: string; effort?: string | number }>

export type Facts = { kind: 'facts'; root: string; settings?: Settings; registered: Registered }
export type Listed = { kind: 'listed'; type: string; isTeammate?: boolean }

/** The agent types that other mods define. */
export const registered: Registered = {}

export async function facts($: EngineInterface): Promise<Facts> {
  const [root, settings] = await Promise.all([
    $.session.root(),
    $.settings.read().catch(() => undefined),
  ])
  return { kind: 'facts', root, settings, registered }
}
