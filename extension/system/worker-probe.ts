import { once } from 'node:events';
import { connect } from 'node:net';
import { messageOf } from '../protocol/errors';
import { formatAddress, type WorkerAddress } from '../protocol/worker-address';

// From ggml-rpc: a request is a command, a 64-bit size and its body, and an answer is a size and its body.
const protocol = { major: 8, minor: 0 };
const hello = { command: 14, requestBytes: 24, answerBytes: 28 };

const startIt = 'Run `shardscope worker` there, and check the address and any tunnel.';

/** Greets a worker, which ggml's client cannot do without aborting if there is none. Says why it is of no use. */
export async function findWorkerFault(address: WorkerAddress, patienceMs = 10_000): Promise<string | undefined> {
  const fault = await greet(address, patienceMs);
  return fault && `The worker at ${formatAddress(address)} ${fault}`;
}

async function greet({ host, port }: WorkerAddress, patienceMs: number): Promise<string | undefined> {
  const signal = AbortSignal.timeout(patienceMs);
  const socket = connect({ host, port, family: 4, signal });
  try {
    await once(socket, 'connect');
    const request = Buffer.alloc(9 + hello.requestBytes);
    request.writeUInt8(hello.command);
    request.writeUInt32LE(hello.requestBytes, 1);
    socket.write(request);

    let answer = Buffer.alloc(0);
    for await (const chunk of socket) {
      answer = Buffer.concat([answer, chunk as Buffer]);
      if (answer.length >= 10) return judge(answer);
    }
    return `hung up. ${startIt}`;
  } catch (error) {
    if (!signal.aborted) return `cannot be reached (${messageOf(error).replace(/ [\d.]+:\d+$/, '')}). ${startIt}`;
    return `did not answer in ${patienceMs / 1000} s. It serves one engine at a time, at one address: end the command or close the editor that holds it, or check the network.`;
  } finally {
    socket.destroy();
  }
}

function judge(answer: Buffer): string | undefined {
  if (answer.readBigUInt64LE() !== BigInt(hello.answerBytes)) return `is some other kind of server. ${startIt}`;
  const [major, minor] = [answer.readUInt8(8), answer.readUInt8(9)];
  if (major === protocol.major && minor <= protocol.minor) return undefined;
  return (
    `speaks version ${major}.${minor} of ggml's protocol, and this engine ${protocol.major}.${protocol.minor}. ` +
    'Run the same version of Shardscope on both machines.'
  );
}
