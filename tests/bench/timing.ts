// Added to a copy of the real mod. `/time` asks for verdicts, in turn with each baseline.
import { register as governed } from './mod'
import { ask, tell } from './relay'

export const register = (on, options) => {
  governed(on, options)
  on('command.run', { command: 'time' }, async ($, e) => {
    const { echo, hook, rounds } = JSON.parse(e.args)
    const { token } = await $.process.open({ argv: echo })
    const times = { verdict: [], echo: [], hook: [] }
    const time = async (name, work) => {
      const began = performance.now()
      await work()
      times[name].push(performance.now() - began)
    }
    for (let n = 0; n < rounds; n++) {
      const agent = `a${n}`
      const spawn = {
        kind: 'spawn',
        ticket: agent,
        type: 'Explore',
        model: 'fable',
        parentModel: 'claude-fable-5-2',
      }
      await time('echo', () =>
        Promise.all([
          $.process.send({ token, text: JSON.stringify(spawn) + '\n' }),
          $.process.read({ token }),
        ]),
      )
      await time('verdict', () => ask(spawn))
      tell({ kind: 'started', ticket: agent, agent, model: 'claude-opus-5-6' })
      await ask({ kind: 'step', agent, model: 'claude-opus-5-6', first: true, turn: agent })
      tell({ kind: 'done', agent })
      await ask({ kind: 'sync' })
      if (n % 25 === 0)
        await time('hook', () => $.process.run(hook, { stdin: JSON.stringify(spawn) }))
    }
    return { text: JSON.stringify(times) }
  })
}
