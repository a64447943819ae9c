// Calls and spawns: everything before a subagent's first request.
import type { EngineInterface, On, TurnStepInput } from 'claude-code'
import { BROKEN, known } from './known'
import type { Spawn } from './protocol'
import { ask, FRESH_MS, tell, tellFacts } from './relay'
import { label, type Level } from './runs'
import { admitted, isReloaded, patiently } from './slots'

const calls = new Map<string, { effort?: string; effortReplaced?: boolean }>()
const starting = new Set<Promise<unknown>>()
/** Those that a teammate has had. */
const roles = new Set<string>()
const spawns = new Map<string, Spawn>()

/** What each loop would send without us; the main loop's is under `undefined`. */
export const hostSteps = new Map<string | undefined, TurnStepInput>()

/** A first step can come before the spawn has returned its id. */
export async function spawnOf(id: string) {
  while (!spawns.has(id) && starting.size) await Promise.race(starting)
  return spawns.get(id)
}

export const takeSpawn = (id: string) => spawnOf(id).finally(() => spawns.delete(id))

let variableInUse: Promise<unknown> | undefined

/**
 * No hook can read a definition that an SDK program sent, but this variable yields to one that names
 * a model. It is the whole process's, so other spawns wait while it is set.
 */
function withDefault<T>($: EngineInterface, model: string, start: () => Promise<T>) {
  const earlier = Promise.allSettled([variableInUse, ...starting])
  const result = patiently($, () => earlier).then(async () => {
    await $.env.set('CLAUDE_CODE_SUBAGENT_MODEL', model)
    return start().finally(() => $.env.set('CLAUDE_CODE_SUBAGENT_MODEL', undefined))
  })
  const use: Promise<unknown> = Promise.allSettled([result]).then(() => {
    if (variableInUse === use) variableInUse = undefined
  })
  variableInUse = use
  return result
}

export function governSpawns(on: On) {
  // Only the call can set the effort of the subagent's side requests.
  on('tool.call', { tool: 'Agent' }, async ($, e, next) => {
    await tellFacts($, FRESH_MS)
    const verdict = await ask({ kind: 'call', type: e.subagent_type, effort: e.effort })
    if (verdict.deny) return { deny: verdict.deny }
    calls.set(e.tool_use_id, { effort: e.effort, effortReplaced: !!verdict.effort })
    return next(verdict.effort ? { ...e, effort: verdict.effort as Level } : e).finally(() =>
      calls.delete(e.tool_use_id),
    )
  }).catch(async ($, e, next) =>
    next.called || (await isReloaded($)) ? next(e) : { deny: BROKEN },
  )

  on('tool.call', { tool: 'SendMessage' }, ($, e, next) => {
    calls.set(e.tool_use_id, {})
    return next(e).finally(() => calls.delete(e.tool_use_id))
  })

  on('agent.spawn', async ($, e, next) => {
    await tellFacts($, FRESH_MS)
    if (e.isTeammate) roles.add(e.subagentType)
    if (roles.has(e.subagentType))
      tell({ kind: 'listed', type: e.subagentType, isTeammate: e.isTeammate })
    const spawn: Spawn = {
      kind: 'spawn',
      ticket: crypto.randomUUID(),
      type: e.subagentType,
      provider: e.provider.plugin,
      model: e.model,
      parentModel: e.parentModel,
      parentEffort: hostSteps.get(e.parentAgentId)?.effort,
      parent: e.parentAgentId ?? known.teammate,
      fork: e.fork,
      workflow: !!e.workflow,
      workflowRun: e.workflow?.runId,
      name: label(e.name),
      description: label(e.description),
      resume: e.resume?.agentId,
      wake: !!e.resume && !calls.has(e.tool_use_id),
      ...calls.get(e.tool_use_id),
    }
    const verdict = await admitted($, spawn, next.signal)
    if (verdict.deny) return { deny: verdict.deny }

    const start = () => next(verdict.model ? { ...e, model: verdict.model } : e)
    while (variableInUse && !verdict.unlessDefined) await patiently($, async () => variableInUse)
    const result = verdict.unlessDefined ? withDefault($, verdict.unlessDefined, start) : start()
    const reported: Promise<void> = result
      .catch(() => undefined)
      .then(started => {
        tell({
          kind: 'started',
          ticket: spawn.ticket,
          agent: started?.agentId,
          model: started?.model,
        })
        spawn.name = started?.teammateId?.split('@')[0] ?? spawn.name
        if (started?.agentId) spawns.set(started.agentId, spawn)
        starting.delete(reported)
      })
    starting.add(reported)
    return result
  }).catch(async ($, e, next) =>
    next.called || e.resume || (await isReloaded($)) ? next(e) : { deny: BROKEN },
  )
}
