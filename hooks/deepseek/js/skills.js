// Stops a turned-off skill at each door, and keeps it out of new listings.
/** @import { Conversation, Conversations } from './conversations.js' */
import { BROKEN, isChild } from './conversations.js'
import { OUTERMOST } from './steps.js'

/** @param {Conversations} conversations @param {Dsh.Agent} agent */
export async function withSkills(conversations, agent) {
  const { header } = agent.session
  const [conversation, found] = await Promise.all([
    conversations.of(header),
    agent.ctx
      .get('skills')
      ?.list({ cwd: header.cwd, scope: agent })
      .catch(() => []),
  ])
  const skills = [...new Set([...conversation.skills, ...(found ?? []).map(skill => skill.name)])]
  if (skills.length > conversation.skills.length) conversation.tell({ kind: 'catalog', skills })
  conversation.skills = skills
  return conversation
}

/** @param {Dsh.Agent} agent */
const subagent = ({ id, session }) => (isChild(session.header) ? id : undefined)

/** Without a policy, nothing is known to be on.
 * @param {Conversation} conversation @param {Dsh.Agent} agent @param {unknown} skill */
function refusal(conversation, agent, skill) {
  const name = String(skill).slice(0, 256)
  return conversation.ask({ kind: 'skill', name, runs: true, agent: subagent(agent) }).then(
    verdict => verdict.deny,
    () => (!conversation.flags || conversation.flags.refusesSkills ? BROKEN : undefined),
  )
}

/** What should stand in the message's place, if anything.
 * @param {Conversation} conversation @param {Dsh.Agent} agent @param {Dsh.Message} message */
async function replacement(conversation, agent, { source, content }) {
  if (source.kind === 'skill-invocation') return refusal(conversation, agent, source.name)
  if (source.kind !== 'skill-catalog') return
  if (!conversation.flags) await conversation.ask({ kind: 'sync' })
  const { hiddenSkills, trimsListings } = conversation.flags ?? {}
  if (!hiddenSkills && !(trimsListings && subagent(agent))) return
  const text = content[0].text ?? ''
  return (await conversation.ask({ kind: 'listing', text, agent: subagent(agent) })).text
}

/** @param {Dsh.Context} ctx @param {Conversations} conversations */
export function governSkills(ctx, conversations) {
  ctx.on('tools/pre-execute', async (call, next) => {
    if (call.name !== 'skill' || !call.agent) return next()
    const reason = await refusal(
      await withSkills(conversations, call.agent),
      call.agent,
      call.arguments?.name,
    )
    return reason ? { kind: 'deny', reason } : next()
  })

  // Only the text is edited: the host tells by `source` whether a listing is due.
  ctx.on(
    'agent/pre-step',
    async ({ agent }, next) => {
      const decision = await next()
      if (decision.kind !== 'enter') return decision
      if (!decision.messages.some(({ source }) => source.kind.startsWith('skill-'))) return decision
      const conversation = await withSkills(conversations, agent)
      const messages = decision.messages.map(async message => {
        const text = await replacement(conversation, agent, message).catch(() => undefined)
        return text ? { ...message, content: [{ type: 'text', text }] } : message
      })
      return { ...decision, messages: await Promise.all(messages) }
    },
    OUTERMOST,
  )
}
