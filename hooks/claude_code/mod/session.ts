// Which session this is, from its start through /clear, /resume and forks.
import type { EngineInterface, On } from 'claude-code'
import { startMeters } from './charges'
import { show } from './draw'
import { cutRequests, governPane } from './finishing'
import { registered } from './host'
import { known } from './known'
import { guardPane } from './nudges'
import type { Update } from './protocol'
import { ask, joining, keepRelay, tell, tellFacts } from './relay'
import { reportSkills } from './skills'
import { reportPlan } from './slots'
import { relist } from './types'
import { mayBePane } from './waiting'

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

function follow($: EngineInterface, update: Update) {
  cutRequests()
  if (update.flags && known.isBusy) void relist($).catch(() => {})
  show($, update)
}

export function followSession(on: On) {
  on('session.start', async ($, e, next) => {
    known.draws = e.surface !== null
    const identified = identify($)
    void keepRelay($, identified, update => follow($, update))
    void startMeters($).catch(() => {})
    const hasCommand = $.command.register({
      name: 'subagent-models',
      description: 'Show or change the models, effort, agent types and skills of subagents',
      argumentHint: '[NAME VALUE | bar | help]',
      immediate: true,
    })
    known.mayBePane = e.isInteractive && (await mayBePane($))
    if (known.mayBePane) (governPane(on), guardPane(on))
    await Promise.all([identified, hasCommand])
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

  on(
    'classic.SessionStart',
    { source: ['resume', 'clear', 'compact', 'fork'] },
    async ($, e, next) => {
      await switchTo($, e.session_id, e.source !== 'resume')
      return next(e)
    },
  )

  on('agent.register', async ($, e, next) => {
    const result = await next(e)
    if (result.value) registered[result.value.agent] = { model: e.model, effort: e.effort }
    await tellFacts($)
    return result
  })

  // This runs before our other hooks, and is a way for a subagent to start.
  on('command.run', { command: /./ }, async ($, e, next) => {
    await tellFacts($)
    return next(e).finally(() => tellFacts($).catch(() => {})) // it may have been /cd
  })

  on('session.measure', ($, e, next) => {
    if (e.changed.includes('rateLimits')) void reportPlan($, { waits: false }).catch(() => {})
    return next(e)
  })

  on('session.end', async ($, e, next) => {
    // The relay ends with us, so let the last reports through. Before its first word there are none.
    if (known.flags) await ask({ kind: 'sync' }).catch(() => {})
    return next(e)
  })
}
