import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { type ErrorData } from '../../errors/catalogue';
import { dataOf, InputError, messageOf } from '../../errors/errors';
import { formatAddress, type WorkerAddress } from './address';
import { findWorkerKey } from './keys';

// From ggml-rpc: a request is a command, a 64-bit size and its body, and an answer is a size and its body.
const protocol = { major: 8, minor: 0 };
const hello = { command: 14, requestBytes: 24, answerBytes: 28 };

/** A worker's first answer has this version, and is a challenge: see native/remote/handshake.h. */
const handshake = { major: 255, minor: 1 };

/**
 * Greets a worker, which ggml's client cannot do without aborting if there is none.
 * Gives the key that let us in, which is empty for a stock server. Throws if the worker is of no use.
 */
export async function probeWorker(worker: WorkerAddress, patienceMs = 10_000): Promise<string> {
  const address = formatAddress(worker);
  const signal = AbortSignal.timeout(patienceMs);
  const socket = connect({ ...worker, family: 4, signal });
  try {
    await once(socket, 'connect');
    return await greet(socket, address);
  } catch (error) {
    if (error instanceof InputError) throw error;
    if (signal.aborted) throw new InputError({ code: 'workerSilent', address, seconds: patienceMs / 1000 });
    throw new InputError({ code: 'workerUnreachable', address, cause: messageOf(error).replace(/ [\d.]+:\d+$/, '') });
  } finally {
    socket.destroy();
  }
}

/** Says why a worker is of no use, if so. */
export const findWorkerFault = (address: WorkerAddress, patienceMs?: number): Promise<ErrorData | undefined> =>
  probeWorker(address, patienceMs).then(() => undefined, dataOf);

async function greet(socket: Socket, address: string): Promise<string> {
  const chunks: AsyncIterator<Buffer> = socket[Symbol.asyncIterator]();
  let answer = await sayHello(socket, chunks, address);
  let key = '';
  if (answer.readUInt8(8) === handshake.major) {
    key = await keyFor(answer, address);
    socket.write(createHmac('sha256', key).update(answer).digest());
    answer = await sayHello(socket, chunks, address);
  }
  const [major, minor] = [answer.readUInt8(8), answer.readUInt8(9)];
  if (major === protocol.major && minor <= protocol.minor) return key;
  throw new InputError({
    code: 'otherWorkerProtocol',
    address,
    theirs: `${major}.${minor}`,
    ours: `${protocol.major}.${protocol.minor}`,
  });
}

async function keyFor(challenge: Buffer, address: string): Promise<string> {
  if (challenge.readUInt8(9) !== handshake.minor) throw new InputError({ code: 'otherWorkerHandshake', address });
  const key = await findWorkerKey(challenge.toString('hex', 12, 20));
  if (!key) throw new InputError({ code: 'workerKeyMissing', address });
  return key;
}

async function sayHello(socket: Socket, chunks: AsyncIterator<Buffer>, address: string): Promise<Buffer> {
  const request = Buffer.alloc(9 + hello.requestBytes);
  request.writeUInt8(hello.command);
  request.writeUInt32LE(hello.requestBytes, 1);
  socket.write(request);

  let answer = Buffer.alloc(0);
  while (answer.length < 8 + hello.answerBytes) {
    const chunk = await chunks.next();
    if (chunk.done) throw new InputError({ code: 'workerHungUp', address });
    answer = Buffer.concat([answer, chunk.value]);
    if (answer.length >= 8 && answer.readBigUInt64LE() !== BigInt(hello.answerBytes)) {
      throw new InputError({ code: 'notAWorker', address });
    }
  }
  // Whatever follows is not to be signed with the challenge.
  return answer.subarray(0, 8 + hello.answerBytes);
}
