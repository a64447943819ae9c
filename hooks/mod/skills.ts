// Stops a turned-off skill at each door, before any of it runs.
import type { EngineInterface, On } from 'claude-code'
import { BROKEN, known, NAME } from './known'
import type { Skill } from './protocol'
import { ask, firstUpdate, tell } from './relay'

let skills: string[] = []
let listing = ''
let builtIn: string[] | undefined

export async function reportSkills($: EngineInterface) {
  // Only the context's breakdown tells a built-in skill from a built-in command.
  builtIn ??= (
    (await $.session.usage({ breakdown: 'summary' })).context.breakdown?.skills?.skillFrontmatter ??
    []
  )
    .filter(skill => skill.source === 'built-in')
    .map(skill => skill.name)
  const commands = (await $.command.list()).filter(
    each => each.source !== 'builtin' && each.name !== NAME,
  )
  const before = skills.join()
  skills = [...builtIn, ...commands.map(each => each.name)]
  if (skills.join() !== before) tell({ kind: 'catalog', skills })
}

/** Without a policy, nothing is known to be on. */
const mayBeOff = () => known.policy?.settings.disabledSkills.length !== 0

async function refusal(name: string, more?: Partial<Skill>) {
  return (await ask({ kind: 'skill', name, ...more })).deny
}

export function governSkills(on: On) {
  on('tool.call', { tool: 'Skill' }, async ($, e, next) => {
    if (!skills.includes(e.skill)) await reportSkills($)
    const deny = await refusal(e.skill)
    return deny ? { deny } : next(e)
  }).catch(($, e, next) => (next.called || !mayBeOff() ? next(e) : { deny: BROKEN }))

  on('command.run', async ($, e, next) => {
    if (e.command === NAME) return next(e)
    if (!skills.includes(e.command)) await reportSkills($)
    const deny = skills.includes(e.command) && (await refusal(e.command))
    return deny ? { text: deny, context: [deny] } : next(e)
  }).catch(($, e, next) =>
    next.called || !mayBeOff() || !skills.includes(e.command) ? next(e) : { text: BROKEN },
  )

  // A preloaded skill passes neither door above.
  on('classic.PreSkillShellCommand', async ($, e, next) => {
    const block = mayBeOff() && (await refusal(e.command_name))
    return block ? { block } : next(e)
  }).catch(($, e, next) => (next.called ? next(e) : { block: BROKEN }))

  on('skill.prompt', async ($, e, next) => {
    const title = typeof e.frontmatter.name === 'string' ? e.frontmatter.name : undefined
    const text = await refusal(e.skill, { plugin: e.pluginName, title, runs: true })
    return text ? { text } : next(e)
  }).catch(($, e, next) => (next.called || !mayBeOff() ? next(e) : { text: BROKEN }))

  on('prompt.attachment', { type: 'skill_listing' }, async ($, e, next) => {
    await firstUpdate
    const hides = known.policy?.settings.hideOffSkills
    if (!hides && e.text === listing) return next(e)
    listing = e.text // it alone tells which skills have two names
    const { text = e.text } = await ask({ kind: 'listing', text: e.text })
    return next(hides ? { ...e, text } : e)
  }).catch(($, e, next) => next(e))
}
