// Run by `claude plugin test`, which checks a drawing against each surface's own rules.
import { expect, test } from 'claude-code/testing'
import { UPDATE } from './update'

const SITE = { bodyColumns: 100, scroll: { offset: 0, bodyRows: 30 }, view: {} }
const BAND = { ...SITE, hasSurvey: false, isCollapsed: false, isWorking: false, maxRows: 40 }
const PANE = { ...SITE, title: 'Skills', isFocused: false, placement: 'dock' }

for (const surface of ['terminal', 'desktop', 'vscode', 'mobile'] as const) {
  test(`the bar and the pane draw on ${surface}`, async ($, on) => {
    let reads = 0
    let drawn = () => {}
    const updated = new Promise<void>(resolve => (drawn = resolve))
    on('process.open', () => ({ value: { token: 'relay' } }))
    on('process.send', () => ({ value: undefined }))
    on('process.read', () => {
      if (!reads++) return { value: { stream: 'stdout', text: JSON.stringify(UPDATE) + '\n' } }
      drawn()
      return new Promise(() => {})
    })
    on('session.start', ($, e) => ({ cwd: e.cwd }))
    on('session.id', () => ({ value: 's' }))
    on('session.root', () => ({ value: '/' }))
    on('agent.list', () => ({ value: [] }))
    on('command.register', () => ({ value: { command: 'subagent-models' } }))
    await $.session.start({ cwd: '/', surface: null, isInteractive: false })
    await updated

    const plugin = 'subagent-models'
    const band = await $.ui.mount({ plugin, surface, component: 'AbovePrompt', props: BAND })
    expect(await band.find({ key: 'sonnet' })).toBeDefined()
    const pane = await $.ui.mount({
      plugin,
      surface,
      component: 'Pane',
      requestId: plugin,
      props: PANE,
    })
    expect(await pane.find({ type: 'Text', text: /s07/ })).toBeDefined()
  })
}
