// With managed settings the host keeps `skill.prompt`, `classic.*` and its listings from a user's
// mod. These coarser hooks are left, and are added only there, since each costs time.
import type { EngineInterface, On } from 'claude-code'
import { BROKEN, known } from './known'
import { ask, nextUpdate } from './relay'
import { hidingIsKnown } from './waiting'
import { isSkill, mayBeOff, refusal, reportSkills, skillCalls } from './skills'

const PRELOAD = /<command-name>(.*)<\/command-name>\n<skill-format>/
const FOLDER = /^Base directory for this skill: (.*)/

const hiding = () => known.flags?.hiddenSkills ?? ''

/** The host keeps descriptions until it is told to ask again. */
async function keepDescriptions($: EngineInterface) {
  for (let described = ''; ; await nextUpdate()) {
    if (hiding() !== described) $.ui.invalidate('command.describe')
    described = hiding()
  }
}

function addHooks(on: On) {
  on('session.append', { door: 'note', message: { isMeta: true } }, async ($, e, next) => {
    const [head, body] = e.message.content
    const name = PRELOAD.exec(String(head?.text))?.[1]
    if (!head || !name) return next(e)
    const folder = FOLDER.exec(String(body?.text))?.[1]
    const text = await reportSkills($)
      .then(() => refusal(name, { folder, runs: true }))
      .catch(() => mayBeOff() && BROKEN)
    if (!text) return next(e)
    return next({ ...e, message: { ...e.message, content: [head, { type: 'text', text }] } })
  })

  // Inline shell comes with no skill's name. That of a called or typed skill has passed its door.
  on('tool.check', { tool_use_id: /^[^:]*:preamble-/ }, async ($, e, next) => {
    if (!mayBeOff() || skillCalls.has(e.tool_use_id!.split(':')[0]!)) return next(e)
    await reportSkills($)
    const { command } = e.input as { command: string }
    const { deny } = await ask({ kind: 'inline', command })
    return deny ? { decision: 'deny', reason: deny } : next(e)
  }).catch(($, e, next) => (next.called ? next(e) : { decision: 'deny', reason: BROKEN }))

  on('command.describe', async ($, e, next) => {
    await hidingIsKnown($)
    if (!hiding() || !isSkill(e.command)) return next(e)
    const { text } = await ask({ kind: 'describe', name: e.command })
    return next(text ? { ...e, description: text } : e)
  }).catch(($, e, next) => next(e))
}

const offers = new Map<string, Promise<boolean>>()

/** The host asks for every type at every request, so this is only for a start with some type off. */
function hideOffers(on: On) {
  on('agent.offer', async ($, e, next) => {
    if (!offers.size) void nextUpdate().then(() => offers.clear())
    if (!offers.has(e.agent)) offers.set(e.agent, isOff(e.agent))
    return !e.agentId && (await offers.get(e.agent)) ? { isOffered: false } : next(e)
  })
}

/** If that is not known, its spawn is refused, with a better message. */
const isOff = (type: string) =>
  ask({ kind: 'offer', type }).then(
    ({ deny }) => !!deny,
    () => false,
  )

export function governManaged(on: On) {
  // A login can bring the guard without any file. It withholds this event too, which is the test.
  let hears = false
  on('session.info', ($, e, next) => ((hears = true), next(e)))

  // An event takes only one hook without a matcher.
  on('session.start', { cwd: /^/ }, async ($, e, next) => {
    await $.session.info()
    if (!hears) {
      await reportSkills($)
      addHooks(on)
      await hidingIsKnown($)
      if (known.flags?.hidesAgents) hideOffers(on)
      $.ui.invalidate('command.describe')
      void keepDescriptions($).catch(() => {})
    }
    return next(e)
  })
}
