// Lays out the view that the daemon last pushed. Drawing never waits for anything.
import type { ElementTable, EngineInterface, On, RenderElement } from 'claude-code'
import { known, NAME } from './known'
import type { Cell, Item, Row, Update } from './protocol'
import { command, tell } from './relay'

const NARROWEST_COLUMN = 17

let viewing = ''
let hasPane = false

export function show($: EngineInterface, update: Update) {
  if (update.toast) $.ui.toast(update.toast)
  if (!update.view) return
  known.view = update.view
  $.ui.invalidate('ui.render')
  if (!!update.view.panel?.inPane !== hasPane) void placePanel($).catch(() => {})
}

/** Called from the user's own press or command too: only then may a pane open at any width. */
export async function placePanel($: EngineInterface) {
  const panel = known.view?.panel
  const hadPane = hasPane
  hasPane = !!panel?.inPane
  if (panel?.inPane) await $.ui.open({ id: NAME, title: panel.title })
  else if (hadPane) await $.ui.close({ id: NAME })
}

type Press = (key: string, words?: string[]) => Promise<void>

function pressIn($: EngineInterface, requestId: string): Press {
  return async (key, words) => {
    if (!words) await $.ui.open({ id: NAME, title: known.view?.panel?.title, focus: true })
    // A click leaves the focus ring where it was, and a menu that has the ring stays open.
    void $.ui.focus({ requestId, key }).catch(() => {})
    if (!words) return
    const reply = await command({ words })
    if (reply.text) $.ui.toast(reply.text.split('\n').slice(0, 3).join(' '))
    await placePanel($)
  }
}

function item(
  { Box, Text, Button, Select, Input }: ElementTable,
  it: Item,
  room: number,
  press: Press,
): RenderElement {
  switch (it.kind) {
    case 'button':
      return (
        <Button
          key={it.key}
          label={it.text}
          plain={it.plain || undefined}
          onPress={() => press(it.key, it.words)}
        >
          {it.bold || it.dim ? (
            <Text bold={it.bold} color={it.color} dimColor={it.dim}>
              {it.text}
            </Text>
          ) : undefined}
        </Button>
      )
    case 'menu': {
      const options = it.options.map(({ value }) => ({ value }))
      const pick = (value: string) =>
        void press(it.key, it.options.find(option => option.value === value)!.words)
      return (
        <Select key={it.key} label={it.label} value={it.value} options={options} onSelect={pick} />
      )
    }
    case 'field': {
      const send = (text: string) => void command({ words: [...it.words, text] })
      // A click on the field itself does not give it the keyboard.
      return (
        <Box columnGap={1}>
          <Button key={`to ${it.key}`} label={it.label} onPress={() => press(it.key)} />
          <Input key={it.key} onInput={send} onSubmit={send} />
        </Box>
      )
    }
    case 'label':
      return (
        <Text color={it.color} dimColor={it.dim} bold={it.bold} wrap="truncate-end">
          {it.fill ? it.text.repeat(Math.max(1, room)) : it.text}
        </Text>
      )
  }
}

function rows(ui: ElementTable, list: Row[], columns: number, press: Press) {
  const { Box } = ui
  const perRow = columns >= 4 * NARROWEST_COLUMN ? 4 : 2
  const column = Math.floor(columns / perRow)

  function cell(it: Cell, row: Row) {
    const gap = row.width === undefined && column === NARROWEST_COLUMN ? 1 : 2
    const onGrid = column * Math.min(it.span ?? 1, perRow)
    const width = row.width === undefined ? onGrid : row.width && Math.min(row.width + gap, columns)
    return (
      <Box
        width={width || undefined}
        paddingRight={it.end || !width ? gap : 0}
        justifyContent="space-between"
      >
        <Box columnGap={1}>{it.items.map(each => item(ui, each, width - gap, press))}</Box>
        {it.end && <Box flexShrink={0}>{item(ui, it.end, 0, press)}</Box>}
      </Box>
    )
  }
  return list.map(row => <Box flexWrap="wrap">{row.cells.map(it => cell(it, row))}</Box>)
}

export function draw(on: On) {
  on('ui.render', { component: 'SessionMode' }, async ($, e, next) => {
    if (!known.view) return next(e)
    const ui = $.ui.resolve(e)
    return (
      <ui.Box columnGap={1}>
        {await next(e)}
        {item(ui, known.view.pill, 0, pressIn($, e.requestId))}
      </ui.Box>
    )
  })

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    const seen = { kind: 'viewing', agent: e.props.view.agentId, rows: e.props.maxRows } as const
    if (JSON.stringify(seen) !== viewing) tell(seen)
    viewing = JSON.stringify(seen)
    if (!known.view?.panel?.inPane) known.columns = Math.max(20, e.props.bodyColumns - 1)
    if (!known.view?.bar || e.props.hasSurvey) return next(e)
    const { bar, panel, isBare } = known.view
    const ui = $.ui.resolve(e)
    const laidOut = (list: Row[]) =>
      rows(ui, list, e.props.bodyColumns - 4, pressIn($, e.requestId))
    if (isBare) return <ui.Box paddingLeft={2}>{laidOut(bar)}</ui.Box>
    return (
      <ui.Box flexDirection="column" borderStyle="round" borderDimColor paddingX={1}>
        {laidOut(bar)}
        {panel && !panel.inPane && (
          <ui.Box flexDirection="column" marginTop={1}>
            {laidOut(panel.rows)}
          </ui.Box>
        )}
      </ui.Box>
    )
  })

  on('ui.render', { component: 'Pane', requestId: 'subagent-models' }, ($, e) => {
    const ui = $.ui.resolve(e)
    return (
      <ui.Box flexDirection="column" paddingLeft={1}>
        {rows(ui, known.view?.panel?.rows ?? [], e.props.bodyColumns - 1, pressIn($, e.requestId))}
      </ui.Box>
    )
  })

  on('ui.close', { id: 'subagent-models', origin: { kind: 'person' } }, ($, e, next) => {
    hasPane = false
    void command({ words: ['view', 'close'] })
    return next(e)
  })
}
