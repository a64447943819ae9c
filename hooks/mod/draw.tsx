// Lays out the view that the daemon last pushed. Drawing never waits for anything.
import type { ElementTable, EngineInterface, On, RenderElement } from 'claude-code'
import { known, NAME } from './known'
import type { Cell, Item, Row, Update } from './protocol'
import { command, tell } from './relay'

const GAP = 2
const NARROWEST_COLUMN = 17

let viewing: string | undefined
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

async function press($: EngineInterface, words: string[]) {
  const reply = await command({ words })
  if (reply.text) $.ui.toast(reply.text.split('\n').slice(0, 3).join(' '))
  await placePanel($)
}

type Press = (words: string[]) => Promise<void>

function item({ Text, Button, Select }: ElementTable, it: Item, width: number, run: Press): RenderElement {
  if (it.kind === 'button') {
    return <Button key={it.key} label={it.text} plain={it.plain || undefined} onPress={() => run(it.words)} />
  }
  if (it.kind === 'menu') {
    const pick = (value: string) => void run(it.options.find(option => option.value === value)?.words ?? [])
    return <Select key={it.key} label={it.label} value={it.value} options={it.options.map(({ value }) => ({ value }))} onSelect={pick} />
  }
  const text = it.fill ? it.text.repeat(Math.max(1, width - GAP)) : it.text
  return <Text color={it.color} dimColor={it.dim} bold={it.bold} wrap="truncate-end">{text}</Text>
}

function rows(ui: ElementTable, list: Row[], columns: number, run: Press) {
  const { Box } = ui
  const perRow = columns >= 4 * NARROWEST_COLUMN ? 4 : 2
  const cell = (it: Cell, row: Row) => {
    const gridded = Math.floor(columns / perRow) * Math.min(it.span ?? 1, perRow)
    const width = row.width === undefined ? gridded : row.width && Math.min(row.width + GAP, columns)
    return (
      <Box width={width || undefined} paddingRight={it.end || !width ? GAP - 1 + Number(width !== NARROWEST_COLUMN) : 0} justifyContent="space-between">
        <Box columnGap={1} flexShrink={1}>{it.items.map(each => item(ui, each, width, run))}</Box>
        {it.end && <Box flexShrink={0}>{item(ui, it.end, width, run)}</Box>}
      </Box>
    )
  }
  return list.map(row => <Box flexWrap="wrap">{row.cells.map(it => cell(it, row))}</Box>)
}

export function draw(on: On) {
  on('ui.render', { component: 'SessionMode' }, async ($, e, next) => {
    if (!known.view) return next(e)
    const ui = $.ui.resolve(e)
    return <ui.Box columnGap={1}>{await next(e)}{item(ui, known.view.pill, 0, words => press($, words))}</ui.Box>
  })

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) => {
    if (e.props.view.agentId !== viewing) tell({ kind: 'viewing', agent: (viewing = e.props.view.agentId) })
    if (!known.view?.bar || e.props.hasSurvey) return next(e)
    const { bar, panel } = known.view
    const ui = $.ui.resolve(e)
    const all = panel && !panel.inPane ? [...bar, ...panel.rows] : bar
    return (
      <ui.Box flexDirection="column" borderStyle="round" borderDimColor paddingX={1}>
        {rows(ui, all, e.props.bodyColumns - 4, words => press($, words))}
      </ui.Box>
    )
  })

  on('ui.render', { component: 'Pane', requestId: 'subagent-models' }, ($, e) => {
    const ui = $.ui.resolve(e)
    return <ui.Box flexDirection="column">{rows(ui, known.view?.panel?.rows ?? [], e.props.bodyColumns, words => press($, words))}</ui.Box>
  })

  on('ui.close', { id: 'subagent-models' }, ($, e, next) => {
    if (e.origin.kind === 'person') {
      hasPane = false
      void command({ words: ['view', 'close'] })
    }
    return next(e)
  })
}
