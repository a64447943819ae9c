// The slash command, and the answer to `doctor`. The daemon reads the words and writes the reply.
/** @import { Conversations } from './conversations.js' */
import { withSkills } from './skills.js'

/** @param {Dsh.Context} ctx @param {Conversations} conversations */
export function serveCommands(ctx, conversations) {
  ctx.inject(['commands'], ({ commands }) => {
    commands.register({
      name: 'subagent-models',
      description: 'Show or change the models, effort, limits and skills of subagents',
      input: { hint: 'NAME VALUE | status | help' },
      async handler({ agent, rawInput }) {
        const conversation = await withSkills(conversations, agent)
        const reply = await conversation.command({ line: rawInput }, agent.session.header)
        return { kind: reply.status ? 'error' : 'success', text: reply.text ?? '' }
      },
    })
  })

  ctx.on('subagent-models/probe', async () => {
    const header = { id: 'probe', cwd: '/', isProbe: true }
    return (await conversations.of(header)).command({ words: ['version'] }, header)
  })
}
