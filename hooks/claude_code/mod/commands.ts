// The slash command and the /config rows. The daemon reads the words and writes the reply.
import type { On } from 'claude-code'
import { placePanel } from './draw'
import { known, NAME } from './known'
import { command, firstUpdate } from './relay'
import { reportSkills } from './skills'

export function serveCommands(on: On) {
  on('command.run', { command: 'subagent-models' }, async ($, e) => {
    await reportSkills($)
    const reply = await command({ line: e.args, columns: known.columns })
    await placePanel($)
    // For the user alone: the model has no need to learn how the rules are lifted.
    return { text: reply.text, exitCode: reply.status ?? 0, isTextDisplayOnly: true }
  })

  // The menu can only show what the host has stored, so the defaults are copied in as it opens.
  on('command.run', { command: 'config' }, async ($, e, next) => {
    await firstUpdate
    for (const { key, value } of await $.config.list()) {
      const wanted = key.startsWith(`${NAME}.`)
        ? known.configRows[key.slice(NAME.length + 1)]
        : undefined
      if (wanted !== undefined && wanted !== value) await $.config.set({ key, value: wanted })
    }
    return next(e)
  })

  on('config.set', { key: /^subagent-models\./ }, async ($, e, next) => {
    if (e.origin.kind === 'plugin' && e.origin.name === NAME) return next(e)
    const name = e.key.slice(NAME.length + 1)
    const reply = await command({ words: ['--', name, String(e.value)], defaults: true })
    return reply.status
      ? { deny: reply.text ?? '' }
      : next({ ...e, value: known.configRows[name] ?? e.value })
  }).catch(($, e, next) =>
    next.called ? next(e) : { deny: 'Not saved. Run `subagent-models doctor` in a shell.' },
  )
}
