// For `doctor`: loaded in place of the host's runner, it asks the plugin for an answer and exits.
export const name = 'subagent-models-probe'

/** @param {Dsh.Context} ctx */
export function apply(ctx) {
  void (async () => {
    await ctx.get('loader')?.await()
    const reply = await ctx.serial('subagent-models/probe')
    process.stdout.write(`${name}: ${JSON.stringify(reply ?? null)}\n`)
  })()
    .catch(error => process.stderr.write(`${error}\n`))
    .then(() => ctx.get('appExit')?.(0))
}
