// Asking whether a subagent may start or go on, and waiting while the answer is not yet.
import type { EngineInterface } from 'claude-code'
import { known } from './known'
import type { Spawn, Step } from './protocol'
import { ask, nextUpdate, tell } from './relay'

/** A hook gets ten seconds, but its clock stands still while it reads from a child. */
export async function patiently<T>($: EngineInterface, wait: () => Promise<T>) {
  const { token } = await $.process.open({ argv: ['cat'] })
  void $.process.read({ token }).catch(() => {})
  return wait().finally(() => void $.process.close({ token }).catch(() => {}))
}

/** A reload lets the old module's hooks run on, but ends its children and refuses it new ones. */
export function isReloaded($: EngineInterface) {
  return patiently($, async () => false).catch(error => /no longer running/.test(String(error)))
}

/** The host learns the plan's windows only at the end of a reply, and by then its tools have begun. */
export async function reportPlan($: EngineInterface, { waits = true } = {}) {
  const read = async () => (await $.session.usage()).rateLimits
  let limits = await read()
  const reply = known.mainReply
  if (!limits.length && reply && waits) limits = await patiently($, () => reply.then(read))
  const windows = limits.map(({ percentUsed, resetsAt }) => ({
    percent: percentUsed,
    resetsAt: resetsAt ? Date.parse(resetsAt) / 1000 : undefined,
  }))
  if (windows.length) tell({ kind: 'plan', windows })
}

export async function admitted($: EngineInterface, question: Spawn | Step, signal: AbortSignal) {
  const waits = question.kind === 'spawn' || !(question.spawn || known.bindings.has(question.agent))
  if (known.flags?.readsPlan) await reportPlan($, { waits })
  let verdict = await ask(question)
  if (!verdict.wait) return verdict
  return patiently($, async () => {
    while (!signal.aborted) {
      const update = nextUpdate()
      verdict = await ask(question)
      if (!verdict.wait) return verdict
      await new Promise<void>(resolve => {
        const timer = $.clock.after(1000, resolve)
        void update.then(() => (timer.cancel(), resolve()))
      })
    }
    tell({ kind: 'started', ticket: question.kind === 'spawn' ? question.ticket : question.agent })
    return { ...verdict, deny: 'Interrupted while waiting.' }
  }).catch(async error => {
    if (await isReloaded($)) return verdict // the new module holds it at its first request
    throw error
  })
}
