// Which session this is, from its start through /clear, /resume and forks.
import type { EngineInterface, On } from 'claude-code'
import { startMeters } from './charges'
import { show } from './draw'
import { cutRequests } from './finishing'
import { descriptions, registered } from './host'
import { known } from './known'
import { ask, joining, keepRelay, tell, tellFacts } from './relay'
import { reportSkills } from './skills'
import { reportPlan } from './slots'

// Kept in the transcript, so that a fork of this session can tell where it came from.
const ORIGIN = { plugin: 'subagent-models', key: 'session' } as const

async function identify($: EngineInterface) {
  const [id, origin] = await Promise.all([$.session.id(), $.state.get(ORIGIN)])
  known.session = id
  known.previous = origin.value
  if (origin.value !== id) void $.state.set(ORIGIN, id, { lasts: 'transcript' }).catch(() => {})
}

async function switchTo($: EngineInterface, id: string, carriesOver: boolean) {
  if (!known.session || id === known.session) return
  known.previous = carriesOver ? known.session : undefined
  known.session = id
  tell(await joining($))
  await Promise.all([ask({ kind: 'sync' }), startMeters($)])
  await $.state.set(ORIGIN, id, { lasts: 'transcript' })
}

async function startDrawing($: EngineInterface) {
  known.draws = true
  tell(await joining($))
  await reportSkills($)
}

export function followSession(on: On) {
  on('session.start', async ($, e, next) => {
    known.draws = e.surface !== null
    void keepRelay($, identify($), update => (cutRequests(), show($, update)))
    void startMeters($).catch(() => {})
    const description = 'Show or change the models, effort, agent types and skills of subagents'
    await $.command.register({
      name: 'subagent-models',
      description,
      argumentHint: '[NAME VALUE | bar | help]',
      immediate: true,
    })
    if (known.draws) void reportSkills($).catch(() => {})
    return next(e)
  })

  on('session.attach', ($, e, next) => {
    if (!known.draws) void startDrawing($).catch(() => {})
    return next(e)
  })

  on('session.load', async ($, e, next) => {
    const loaded = await next(e)
    if (loaded.id) await switchTo($, loaded.id, e.id === undefined)
    return loaded
  })

  on('classic.SessionStart', async ($, e, next) => {
    await switchTo($, e.session_id, e.source !== 'resume')
    return next(e)
  })

  on('agent.register', async ($, e, next) => {
    const result = await next(e)
    if (result.value) registered[result.value.agent] = { model: e.model, effort: e.effort }
    return result
  })

  // These three run before our other hooks, and are each a way for a subagent to start.
  on('agent.spawn', { fork: false }, async ($, e, next) => {
    await tellFacts($)
    const type = e.subagentType
    tell({ kind: 'listed', type, description: descriptions.get(type), isTeammate: e.isTeammate })
    return next(e)
  })
  on('tool.call', { tool: /^(Skill|Agent)$/ }, async ($, e, next) => (await tellFacts($), next(e)))
  on('command.run', { command: /./ }, async ($, e, next) => {
    await tellFacts($)
    return next(e).finally(() => tellFacts($).catch(() => {})) // it may have been /cd
  })

  on('session.measure', ($, e, next) => {
    if (e.changed.includes('rateLimits')) void reportPlan($, { waits: false }).catch(() => {})
    return next(e)
  })

  on('session.end', async ($, e, next) => {
    await ask({ kind: 'sync' }).catch(() => {}) // the relay ends with us, so let the last reports through
    return next(e)
  })
}
