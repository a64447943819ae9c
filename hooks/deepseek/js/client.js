// The web half: lays out the daemon's picker with the host's own menu. A classic script.
window.__ModuleLoader__.load({
  id: 'subagent-models',
  factory(load) {
    const SLOT = 'conversation.input.right'
    const COMPACT = 'data-model-compact'
    const UNREACHABLE = 'The daemon cannot be reached. Your last settings still hold.'
    const STYLE = `
      .sm-trigger { display: flex; align-items: center; gap: 4px; height: 28px; padding: 0 4px 0 8px;
        max-width: clamp(96px, var(--sm-room, 0px), 280px); border: 0; outline: 0; background: none;
        border-radius: var(--dsw-radius-sm); color: var(--dsw-alias-label-secondary);
        font: inherit; font-size: 13px; line-height: 20px; white-space: nowrap; cursor: pointer }
      .sm-trigger:hover, .sm-button:hover { background: var(--dsw-alias-interactive-bg-hover) }
      .sm-trigger:focus-visible, .sm-button:focus-visible { box-shadow:
        0 0 0 2px var(--dsw-focus-ring-color, var(--dsw-alias-state-business-primary)) }
      .sm-trigger svg, .sm-line svg { flex: none; color: var(--dsw-alias-label-caption) }
      .sm-trigger .sm-warns, .sm-row.sm-warns { color: var(--dsw-alias-state-warn-label) }
      .sm-text { min-width: 0; overflow: hidden; text-overflow: ellipsis }
      .sm-faint { color: var(--dsw-alias-label-caption); flex: none }
      .sm-effort { flex: 0 100000 auto }
      .sm-menu.sm-menu { min-width: 280px; max-width: min(400px, 100vw - 24px);
        max-height: min(480px, 100vh - 96px) }
      .sm-line { display: flex; align-items: center; gap: 6px }
      .sm-line .sm-text { flex: auto }
      .sm-row { display: flex; flex: none; align-items: center; gap: 8px; padding: 5px 8px;
        font-size: 13px; line-height: 18px; color: var(--dsw-alias-label-primary) }
      .sm-row.sm-warns { font-size: 12px; overflow-wrap: anywhere }
      .sm-row > div { flex: auto; min-width: 0; white-space: pre }
      .sm-detail { font-size: 12px; color: var(--dsw-alias-label-tertiary) }
      .sm-button { flex: none; padding: 2px 8px; outline: 0; background: none; color: inherit;
        border: 1px solid var(--dsw-alias-border-l2); border-radius: var(--dsw-radius-sm);
        font: inherit; font-size: 12px; cursor: pointer }`

    /** @typedef {import('./protocol').Line} Line */

    /**
     * The host turns its model selector into an icon once the row is full, so we take only what is spare.
     * @param {HTMLElement} trigger
     */
    function keepToSpareRoom(trigger) {
      const row = trigger.closest('[data-composer-card] > *')
      if (!row) return
      const observer = new ResizeObserver(() => {
        const wasCompact = row.hasAttribute(COMPACT)
        row.removeAttribute(COMPACT)
        const { paddingLeft, paddingRight, columnGap } = getComputedStyle(row)
        const margins = [paddingLeft, paddingRight, columnGap].map(parseFloat)
        const [whole, own, ...groups] = [row, trigger, ...row.children].map(
          each => each.getBoundingClientRect().width,
        )
        const room = [...margins, ...groups].reduce((left, taken) => left - taken, whole + own)
        trigger.style.setProperty('--sm-room', `${Math.floor(room) - 1}px`)
        row.toggleAttribute(COMPACT, wasCompact)
      })
      for (const each of [row, ...row.children]) observer.observe(each)
      return () => observer.disconnect()
    }

    function build() {
      const { Component, createElement: h, useEffect, useRef, useState } = load('react')
      const ui = load('@deepseek-ai/dsh-client-ui-primitives')
      /** @param {string} session */
      const address = session => `api/subagent-models?session=${encodeURIComponent(session)}`

      /** @param {string} session */
      function usePage(session) {
        const [page, setPage] = useState(/** @type {Dsh.Page} */ ({}))
        useEffect(() => {
          /** @type {WebSocket} */ let socket
          let retry = 0
          function listen() {
            socket = new WebSocket(
              new URL(address(session), document.baseURI).href.replace('http', 'ws'),
            )
            socket.onmessage = event => setPage(old => ({ ...old, ...JSON.parse(event.data) }))
            socket.onclose = () => {
              setPage(old => ({ ...old, isUnreachable: true }))
              retry = window.setTimeout(listen, 1000)
            }
          }
          listen()
          return () => {
            clearTimeout(retry)
            socket.onclose = null
            socket.close()
          }
        }, [session])
        return page
      }

      /** @param {string} name @param {string | undefined} text */
      const span = (name, text) => text && h('span', { className: name }, text)

      /** @param {Line} line @param {number} at */
      function item(line, at) {
        const id = String(at)
        if (line.isHeading) return { id, type: 'label', text: line.text }
        const arrow = line.lines && h(ui.IconChevronRightOutlineRegular, { size: 12 })
        const parts = [span('sm-text', line.text), span('sm-detail', line.detail), arrow]
        const label = h('span', { className: 'sm-line' }, ...parts)
        return { id, label, disabled: !line.words && !line.lines }
      }

      /** @param {Line} line @param {(words: string[]) => void} send */
      function row({ text, detail, words = [], button, isWarning, isHeading }, send) {
        const key = words.at(-1) ?? text
        if (isWarning) return h('div', { key, className: 'sm-row sm-warns', role: 'alert' }, text)
        if (isHeading) return h('div', { key, className: 'sm-row sm-detail' }, text)
        const press = { type: 'button', className: 'sm-button', onClick: () => send(words) }
        return h(
          'div',
          { key, className: 'sm-row' },
          h(
            'div',
            {},
            h('div', { className: 'sm-text' }, text),
            h('div', { className: 'sm-text sm-detail', title: detail }, detail),
          ),
          button && h('button', { ...press, 'aria-label': `${button} ${text}` }, button),
        )
      }

      /** @param {{ sessionId: string }} props */
      function Sub({ sessionId }) {
        const { pick, running, isUnreachable } = usePage(sessionId)
        // Closed without one. Otherwise the places of the lines that lead to the page shown.
        const [path, setPath] = useState(/** @type {number[] | undefined} */ (undefined))
        const [refusal, setRefusal] = useState('')
        /** @type {Line | undefined} */
        const page = path?.reduce((/** @type {Line | undefined} */ line, at) => line?.lines?.[at], {
          text: '',
          ...pick,
        })
        const lines = page?.lines ?? []
        const isInside = !!path?.length
        const ref = useRef(/** @type {HTMLElement | null} */ (null))

        useEffect(() => (ref.current ? keepToSpareRoom(ref.current) : undefined), [])
        useEffect(() => {
          // The menu is placed, and can take the focus, only after its first frame.
          const frame = requestAnimationFrame(() => {
            /** @type {NodeListOf<HTMLElement>} */
            const buttons = document.querySelectorAll('.sm-menu button:enabled')
            const choices = lines.filter(line => line.words || line.lines)
            const chosen = Math.max(
              0,
              choices.findIndex(line => line.isChosen),
            )
            if (path) (buttons[chosen + Number(isInside)] ?? buttons[0])?.focus()
          })
          return () => cancelAnimationFrame(frame)
        }, [path?.join()])

        /** @param {string[]} words */
        function send(words) {
          setRefusal('')
          fetch(address(sessionId), { method: 'POST', body: JSON.stringify(words) })
            .then(async response => (response.ok ? '' : (await response.json()).text))
            .catch(() => 'DeepSeek Harness did not answer.')
            .then(text => text && (setRefusal(text), setPath([])))
        }

        /** @param {string} id */
        function choose(id) {
          if (id === 'back') return setPath(path?.slice(0, -1))
          const { words, lines: more } = lines[Number(id)]
          setPath(more && [...(path ?? []), Number(id)])
          if (words) send(words)
        }

        const warnings = [refusal, isUnreachable ? UNREACHABLE : ''].filter(Boolean)
        const isReadOnly = !lines.some(line => line.words || line.lines)
        const below = [
          ...warnings.map(text => ({ text, isWarning: true })),
          ...(isReadOnly ? lines : isInside || isUnreachable ? [] : (running?.lines ?? [])),
        ]
        const back = { id: 'back', label: page?.text, icon: h(ui.IconChevronLeftOutlineRegular) }
        const rule = { id: 'rule', type: 'separator' }
        const label = pick?.label ?? (isUnreachable ? 'Offline' : '…')
        const trigger = {
          ref,
          type: 'button',
          className: 'sm-trigger',
          title: pick?.title,
          'aria-label': `Sub: ${label} ${pick?.effort ?? ''}`.trim(),
          'aria-haspopup': 'menu',
          'aria-expanded': !!path,
          onClick: () => (setRefusal(''), setPath(path ? undefined : [])),
        }
        const anchor = h(
          'button',
          trigger,
          span('sm-faint', 'Sub:'),
          span('sm-text', label),
          span('sm-faint sm-text sm-effort', pick?.effort),
          isUnreachable || running?.warns
            ? h(ui.IconWarningOutlineRegular, { className: 'sm-warns', size: 14 })
            : h(ui.IconChevronDownOutlineRegular),
        )
        const items = isReadOnly ? [] : lines.map(item)
        const menu = {
          open: !!path,
          anchor,
          items: isInside ? [back, rule, ...items] : items.length ? [...items, rule] : [],
          selectedIds: lines.flatMap((line, at) => (line.isChosen ? [String(at)] : [])),
          onSelect: choose,
          onClose: () => setPath(undefined),
          listClassName: 'sm-menu',
          side: 'top',
          align: 'end',
          portal: true,
        }
        return h(
          ui.Menu,
          menu,
          below.map(line => row(line, send)),
        )
      }

      /** A fault of ours costs the page this control alone. */
      class Guarded extends Component {
        state = { hasFailed: false }
        static getDerivedStateFromError = () => ({ hasFailed: true })
        render() {
          const { sessionId } = this.props
          if (this.state.hasFailed) return null
          return [h('style', { key: 'style' }, STYLE), h(Sub, { key: sessionId, sessionId })]
        }
      }
      return (/** @type {{ sessionId: string }} */ { sessionId }) => h(Guarded, { sessionId })
    }

    /** A throw while the page loads would take all of it down. @param {() => unknown} work */
    function guarded(work) {
      try {
        return work()
      } catch (error) {
        console.error('subagent-models:', error)
        return () => {}
      }
    }

    return {
      inject: ['slots'],
      apply({ slots }) {
        const register = () => slots.register({ name: SLOT, id: 'subagent-models' }, build())
        guarded(() => slots.inject(SLOT, () => guarded(register)))
      },
    }
  },
})
