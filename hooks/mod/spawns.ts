// Offers, calls and spawns: everything before a subagent's first request.
import type { EngineInterface, On } from 'claude-code'
import { BROKEN, known } from './known'
import type { Spawn } from './protocol'
import { ask, firstUpdate, nextUpdate, tell } from './relay'

export type Level = 'low' | 'medium' | 'high' | 'xhigh' | 'max'

const calls = new Map<string, { effort?: string; effortReplaced?: boolean }>()
const starting = new Set<Promise<unknown>>()
const spawns = new Map<string, Spawn>()

/** The effort that each loop would run at without us; the main loop's is under `undefined`. */
export const hostEfforts = new Map<string | undefined, string | number | undefined>()

/** A first step can come before the spawn has returned its id. */
export async function takeSpawn(id: string) {
  while (!spawns.has(id) && starting.size) await Promise.race(starting)
  const spawn = spawns.get(id)
  spawns.delete(id)
  return spawn
}

async function waitForSlot($: EngineInterface, spawn: Spawn, signal: AbortSignal) {
  // A hook gets ten seconds, but its clock stands still while it reads from a child.
  const { token } = await $.process.open({ argv: ['cat'] })
  void $.process.read({ token }).catch(() => {})
  try {
    while (!signal.aborted) {
      const update = nextUpdate()
      const verdict = await ask(spawn)
      if (!verdict.wait) return verdict
      await new Promise<void>(resolve => {
        const timer = $.clock.after(1000, resolve)
        void update.then(() => (timer.cancel(), resolve()))
      })
    }
    return { deny: 'Interrupted while waiting for a free slot.', model: undefined }
  } finally {
    void $.process.close({ token }).catch(() => {})
  }
}

function isHidden(type: string) {
  if (!known.hidden.has(type)) {
    const asked = ask({ kind: 'offer', type }).then(
      verdict => (known.hidden.set(type, !!verdict.deny), !!verdict.deny),
      () => (known.hidden.set(type, false), false), // its spawn is refused, with a better message
    )
    known.hidden.set(type, asked)
  }
  return known.policy?.settings.disabledAgents.length ? known.hidden.get(type) : false
}

export function governSpawns(on: On) {
  on('agent.offer', async ($, e, next) => {
    await firstUpdate
    return !e.agentId && (await isHidden(e.agent)) ? { isOffered: false } : next(e)
  })

  // Only the call can set the effort of the subagent's side requests.
  on('tool.call', { tool: 'Agent' }, async ($, e, next) => {
    const verdict = await ask({ kind: 'call', type: e.subagent_type, effort: e.effort })
    if (verdict.deny) return { deny: verdict.deny }
    calls.set(e.tool_use_id, { effort: e.effort, effortReplaced: !!verdict.effort })
    return next(verdict.effort ? { ...e, effort: verdict.effort as Level } : e).finally(() =>
      calls.delete(e.tool_use_id),
    )
  }).catch(($, e, next) => (next.called ? next(e) : { deny: BROKEN }))

  on('tool.call', { tool: 'SendMessage' }, ($, e, next) => {
    calls.set(e.tool_use_id, {})
    return next(e).finally(() => calls.delete(e.tool_use_id))
  })

  on('agent.spawn', async ($, e, next) => {
    const spawn: Spawn = {
      kind: 'spawn',
      ticket: crypto.randomUUID(),
      type: e.subagentType,
      provider: e.provider.plugin,
      model: e.model,
      parentModel: e.parentModel,
      parentEffort: hostEfforts.get(e.parentAgentId),
      parent: e.parentAgentId ?? known.teammate,
      fork: e.fork,
      workflow: !!e.workflow,
      resume: e.resume?.agentId,
      wake: !!e.resume && !calls.has(e.tool_use_id),
      ...calls.get(e.tool_use_id),
    }
    const first = await ask(spawn)
    const verdict = first.wait ? await waitForSlot($, spawn, next.signal) : first
    if (verdict.deny) return { deny: verdict.deny }

    const result = next(verdict.model ? { ...e, model: verdict.model } : e)
    const reported: Promise<void> = result
      .catch(() => undefined)
      .then(started => {
        tell({
          kind: 'started',
          ticket: spawn.ticket,
          agent: started?.agentId,
          model: started?.model,
        })
        if (started?.agentId) spawns.set(started.agentId, spawn)
        starting.delete(reported)
      })
    starting.add(reported)
    return result
  }).catch(($, e, next) => (next.called || e.resume ? next(e) : { deny: BROKEN }))
}
