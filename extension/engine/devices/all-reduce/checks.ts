// What `shardscope check` has found of this machine's cards.

import { createHash } from 'node:crypto';
import { mkdir, readFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { InputError, messageOf } from '../../../errors/errors';
import { userDataFolder } from '../../../platform/paths';
import { writeAtomically } from '../../../platform/replace-file';
import { pathSchema } from '../../../protocol/all-reduce';
import type { Addon, NativeDevice } from '../../addon';
import { ggmlNameOf } from '../devices';

type Machine = Pick<Addon, 'devices'>;
type Devices = NativeDevice[];

const checkSchema = z.object({ cards: z.array(z.string()), passed: z.array(pathSchema), failed: z.array(pathSchema) });

/** The latest check comes first. */
const fileSchema = z.object({ version: z.literal(1), checks: z.array(checkSchema) });

export type Findings = Omit<z.infer<typeof checkSchema>, 'cards'>;

const pathOfFile = (): string => join(userDataFolder(), 'checks.json');

/** From the latest check that had all of these devices, and so all of the links between them. */
export async function recallCheck(devices: Devices, machine: Machine): Promise<Findings> {
  const cards = await identify(devices, machine);
  const check = (await readChecks()).find((one) => cards.every((card) => one.cards.includes(card)));
  return check ?? { passed: [], failed: [] };
}

export async function rememberCheck(devices: Devices, machine: Machine, { passed, failed }: Findings): Promise<void> {
  const cards = await identify(devices, machine);
  const others = (await readChecks()).filter((check) => !check.cards.every((card) => cards.includes(card)));
  try {
    await mkdir(userDataFolder(), { recursive: true });
    const checks = [{ cards, passed, failed }, ...others];
    await writeAtomically(pathOfFile(), `${JSON.stringify({ version: 1, checks })}\n`);
  } catch (error) {
    throw new InputError({ code: 'checkNotSaved', path: pathOfFile(), cause: messageOf(error) });
  }
}

/** A file that cannot be read counts as none. */
function readChecks(): Promise<z.infer<typeof checkSchema>[]> {
  return readFile(pathOfFile(), 'utf8')
    .then((text) => fileSchema.parse(JSON.parse(text)).checks)
    .catch(() => []);
}

/** A card in another slot, under another driver, or in another machine that shares the home folder is another card. */
async function identify(devices: Devices, machine: Machine): Promise<string[]> {
  const driver = await readFile('/sys/module/nvidia/version', 'utf8').catch(() => '');
  const present = machine.devices();
  return devices.map(({ name, ggmlName }) => {
    const { description, slot } = present.find((device) => ggmlNameOf(device) === ggmlName) ?? {};
    const facts = JSON.stringify([hostname(), driver, name, description, slot]);
    return createHash('sha256').update(facts).digest('hex').slice(0, 16);
  });
}
