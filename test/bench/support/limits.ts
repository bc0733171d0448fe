export const MB = 2 ** 20;

/** Tries each `[name, limit, attempt, saidAtIt, saidPastIt]` at its limit and one past it, and fails if it says otherwise. */
export async function tryLimits(limits) {
  for (const [name, limit, attempt, ...expected] of limits) {
    const outcomes = [];
    for (const [past, pattern] of expected.entries()) {
      const began = performance.now();
      const said = await attempt(limit + past);
      const found = pattern.exec(said)?.[0].replace(/ +/g, ' ').slice(0, 40);
      if (!found) process.exitCode = 1;
      const seconds = ((performance.now() - began) / 1000).toFixed(1);
      outcomes.push(`${limit + past}: ${found ? `"${found}"` : `FAILED (${said.slice(0, 200)})`} in ${seconds} s`);
    }
    console.log(`${name.padEnd(38)}${outcomes.join('; ')}`);
  }
}
