// The baseline for backfill: parses every line of every transcript.
import { createReadStream, readdirSync } from 'node:fs'
import { createInterface } from 'node:readline'

const root = process.argv[2]
let runs = 0
for (const name of readdirSync(root, { recursive: true })) {
  if (!name.endsWith('.jsonl')) continue
  for await (const line of createInterface({ input: createReadStream(`${root}/${name}`) })) {
    const row = JSON.parse(line)
    if (row.type === 'assistant')
      runs += row.message.content.filter(block => block.name === 'Skill').length
  }
}
console.log(runs)
