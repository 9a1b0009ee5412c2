import Mocha from 'mocha';

export interface Counts {
  passes: number;
  failures: number;
}

export async function runMocha(files: string[], options: Mocha.MochaOptions = {}, context = {}): Promise<Counts> {
  const mocha = new Mocha({ timeout: 120_000, slow: 20_000, ...options });
  Object.assign(mocha.suite.ctx, context);
  for (const file of files) mocha.addFile(file);
  return new Promise((resolve) => {
    const runner = mocha.run((failures) => resolve({ passes: runner.stats?.passes ?? 0, failures }));
  });
}

export function assertPassed(suite: string, { passes, failures }: Counts): void {
  if (failures > 0 || passes === 0) throw new Error(`The ${suite} suite: ${passes} passed, ${failures} failed.`);
}
