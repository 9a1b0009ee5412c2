import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { InputError, messageOf } from '../../errors/errors';
import { formatAddress, type WorkerAddress } from './address';
import { findWorkerKey } from './keys';

// From ggml-rpc: a request is a command, a 64-bit size and its body, and an answer is a size and its body.
const protocol = { major: 8, minor: 0 };
const hello = { command: 14, requestBytes: 24, answerBytes: 28 };

/** A worker's first answer has this version, and is a challenge: see native/remote/handshake.h. */
const handshake = { major: 255, minor: 1 };

const startIt = 'Run `shardscope worker` there, and check the address and any tunnel.';
const sameVersion = 'Run the same version of Shardscope on both machines.';
const addKey =
  'As the user who runs it, print its key with `shardscope worker-key`. ' +
  'Here, give that to `shardscope worker-key --add`, or to "Shardscope: Add Worker Key" in the editor. ' +
  'If the key was renewed since the worker started, start the worker again.';

/** Completes "The worker at HOST:PORT …". */
class Fault extends Error {}

/**
 * Greets a worker, which ggml's client cannot do without aborting if there is none.
 * Gives the key that let us in, which is empty for a stock server. Throws if the worker is of no use.
 */
export async function probeWorker(address: WorkerAddress, patienceMs = 10_000): Promise<string> {
  const signal = AbortSignal.timeout(patienceMs);
  const socket = connect({ ...address, family: 4, signal });
  try {
    await once(socket, 'connect');
    return await greet(socket);
  } catch (error) {
    if (error instanceof InputError) throw error;
    const fault = signal.aborted
      ? `did not answer in ${patienceMs / 1000} s. It serves one engine at a time, at one address: end the command or close the editor that holds it, or check the network.`
      : error instanceof Fault
        ? error.message
        : `cannot be reached (${messageOf(error).replace(/ [\d.]+:\d+$/, '')}). ${startIt}`;
    throw new InputError(`The worker at ${formatAddress(address)} ${fault}`);
  } finally {
    socket.destroy();
  }
}

/** Says why a worker is of no use, if so. */
export const findWorkerFault = (address: WorkerAddress, patienceMs?: number): Promise<string | undefined> =>
  probeWorker(address, patienceMs).then(() => undefined, messageOf);

async function greet(socket: Socket): Promise<string> {
  const chunks: AsyncIterator<Buffer> = socket[Symbol.asyncIterator]();
  let answer = await sayHello(socket, chunks);
  let key = '';
  if (answer.readUInt8(8) === handshake.major) {
    key = await keyFor(answer);
    socket.write(createHmac('sha256', key).update(answer).digest());
    answer = await sayHello(socket, chunks);
  }
  const [major, minor] = [answer.readUInt8(8), answer.readUInt8(9)];
  if (major === protocol.major && minor <= protocol.minor) return key;
  throw new Fault(
    `speaks version ${major}.${minor} of ggml's protocol, and this engine ${protocol.major}.${protocol.minor}. ${sameVersion}`,
  );
}

async function keyFor(challenge: Buffer): Promise<string> {
  if (challenge.readUInt8(9) !== handshake.minor) throw new Fault(`asks for its key in another way. ${sameVersion}`);
  const key = await findWorkerKey(challenge.toString('hex', 12, 20));
  if (!key) throw new Fault(`has a key that you do not have here. ${addKey}`);
  return key;
}

async function sayHello(socket: Socket, chunks: AsyncIterator<Buffer>): Promise<Buffer> {
  const request = Buffer.alloc(9 + hello.requestBytes);
  request.writeUInt8(hello.command);
  request.writeUInt32LE(hello.requestBytes, 1);
  socket.write(request);

  let answer = Buffer.alloc(0);
  while (answer.length < 8 + hello.answerBytes) {
    const chunk = await chunks.next();
    if (chunk.done) throw new Fault(`hung up. ${startIt}`);
    answer = Buffer.concat([answer, chunk.value]);
    if (answer.length >= 8 && answer.readBigUInt64LE() !== BigInt(hello.answerBytes)) {
      throw new Fault(`is some other kind of server. ${startIt}`);
    }
  }
  // Whatever follows is not to be signed with the challenge.
  return answer.subarray(0, 8 + hello.answerBytes);
}
