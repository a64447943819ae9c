// Stops a turned-off skill at each door, before any of it runs, and keeps it out of new listings.
import type { CommandInfo, EngineInterface, On } from 'claude-code'
import { BROKEN, known, NAME } from './known'
import type { Skill } from './protocol'
import { ask, FRESH_MS, tell, tellFacts } from './relay'
import { subagentOf } from './runs'

let commands: string[] = []
let skills = new Set<string>()

/** The Skill calls under way, by id. */
export const skillCalls = new Map<string, { skill: string; agent?: string }>()
const short = (name: string) => name.toLowerCase().replace(/^.*[:/]/, '')

/** The later doors do not say who called. */
const callerOf = (name: string) =>
  [...skillCalls.values()].find(call => short(call.skill) === short(name))?.agent
export const isSkill = (name: string) => skills.has(name)

/** Some of the host's own commands are expanded just as skills are. */
const isOtherCommand = (name: string) => !isSkill(name) && commands.includes(name)

// A command that a plugin registers cannot have a colon in its name, and a plugin's skill has one.
const isFromFile = ({ source, name }: CommandInfo) =>
  source === 'user' || (source === 'plugin' && name.includes(':'))

export async function reportSkills($: EngineInterface) {
  const all = await $.command.list()
  const names = all.map(each => each.name)
  if (names.join() === commands.join()) return
  // Only the context's breakdown tells the other skills from built-in commands and MCP prompts.
  const { breakdown } = (await $.session.usage({ breakdown: 'summary' })).context
  const listed = breakdown?.skills?.skillFrontmatter ?? []
  commands = names
  skills = new Set([...listed, ...all.filter(isFromFile)].map(each => each.name))
  tell({
    kind: 'catalog',
    skills: [...skills],
    types: breakdown?.agents.map(each => each.agentType),
  })
}

/** Without a policy, nothing is known to be on. */
export const mayBeOff = () => !known.flags || !!known.flags.refusesSkills

export async function refusal(name: string, more?: Partial<Skill>) {
  return (await ask({ kind: 'skill', name, agent: callerOf(name), ...more })).deny
}

export function governSkills(on: On) {
  on('tool.call', { tool: 'Skill' }, async ($, e, next) => {
    await tellFacts($, FRESH_MS)
    if (!isSkill(e.skill)) await reportSkills($)
    const deny = await refusal(e.skill, { runs: true, agent: subagentOf(e) })
    if (deny) return { deny }
    skillCalls.set(e.tool_use_id, { skill: e.skill, agent: subagentOf(e) })
    return next(e).finally(() => skillCalls.delete(e.tool_use_id))
  }).catch(($, e, next) => (next.called || !mayBeOff() ? next(e) : { deny: BROKEN }))

  on('command.run', async ($, e, next) => {
    if (e.command === NAME) return next(e)
    if (!isSkill(e.command)) await reportSkills($)
    const deny = isSkill(e.command) && (await refusal(e.command, { runs: true }))
    return deny ? { text: deny, context: [deny] } : next(e)
  }).catch(($, e, next) =>
    next.called || !mayBeOff() || !isSkill(e.command) ? next(e) : { text: BROKEN },
  )

  // A preloaded skill passes neither door above. See managed.ts for where these two are withheld.
  on('classic.PreSkillShellCommand', async ($, e, next) => {
    const name = e.command_name
    const block = mayBeOff() && !isOtherCommand(name) && (await refusal(name))
    return block ? { block } : next(e)
  }).catch(($, e, next) => (next.called ? next(e) : { block: BROKEN }))

  on('skill.prompt', async ($, e, next) => {
    if (!e.pluginName && isOtherCommand(e.skill)) return next(e)
    const title = typeof e.frontmatter.name === 'string' ? e.frontmatter.name : undefined
    const text = await refusal(e.skill, { plugin: e.pluginName, title, runs: true })
    return text ? { text } : next(e)
  }).catch(($, e, next) => (next.called || !mayBeOff() ? next(e) : { text: BROKEN }))
}
