// The host compacts on the model and effort that a subagent started with, whatever its steps use.
import type { On, SessionMessage } from 'claude-code'
import { known } from './known'
import { tell } from './relay'
import type { Level } from './spawns'
import { subagentOf } from './steps'

const SUMMARIZE = `The transcript above is of an agent partway through a task. It will go on from your summary alone.
Write that summary: the task and every instruction, word for word; what was done and found, with exact names,
paths, code and errors; what was under way; and what is left to do.`

const failedOnce = new Set<string>()

function written({ role, text, toolUses, toolResults }: SessionMessage) {
  const calls = toolUses.map(use => `${use.tool} ${JSON.stringify(use.input)}`)
  return [`[${role}]`, text, ...calls, ...(toolResults ?? []).map(result => result.text)]
    .filter(Boolean)
    .join('\n')
}

export function governCompaction(on: On) {
  on('session.compact', async ($, e, next) => {
    const binding = known.bindings.get(subagentOf(e) ?? '')
    if (!binding) return next(e)
    const { id, model, hostModel, effort, hostEffort } = binding
    if (model === hostModel && (effort ?? hostEffort) === hostEffort) return next(e)

    const prompt = [...e.messages.map(written), SUMMARIZE, e.instructions ?? ''].join('\n\n')
    const reply = await $.model.complete({
      model,
      prompt,
      effort: effort as Level | undefined,
      maxTokens: 16_000,
    })
    if (!reply.isAnswered) {
      // The host asks again before the context is full. By then any summary beats losing the work.
      if (failedOnce.has(id) && e.trigger !== 'precompute') return next(e)
      failedOnce.add(id)
      return { skip: 'The summary failed, and will be tried again.' }
    }
    failedOnce.delete(id)
    const tokens = { input: reply.usage.input_tokens, output: reply.usage.output_tokens }
    tell({
      kind: 'served',
      agent: id,
      triedModel: model,
      model: reply.model ?? model,
      triedEffort: effort,
      effort,
      ...tokens,
    })
    const text = `This conversation ran out of room. Carry on from this summary of it:\n\n${reply.text}`
    return { messages: [{ role: 'user', text, toolUses: [] }] }
  })
}
