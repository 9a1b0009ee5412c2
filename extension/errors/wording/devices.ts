import type { Front } from '../front';
import type { AtPath, Excess, WithCause } from './facts';

interface AtWorker {
  /** `HOST:PORT`. */
  address: string;
}

const startWorker = 'Run `shardscope worker` there, and check the address and any tunnel.';
const useSameVersion = 'Run the same version of Shardscope on both machines.';

export const deviceErrors = {
  noSuchDevice: ({ name, present }: { name: string; present: string[] }, front: Front) =>
    `There is no device "${name}" on this machine. Choose from: ${present.join(', ')}. ` +
    (/^(cuda|vulkan)/i.test(name) ? front.remedies.findMissingCard : 'Name cpu several times for several CPU shards.'),
  tooManyDevices: ({ amount, limit }: Excess) => `That makes ${amount} devices, and the most is ${limit}. List fewer.`,
  allReduceRefused: ({ name, refusal }: { name: string; refusal: string }, front: Front) =>
    `The all-reduce "${name}" cannot be used, since ${refusal}. Choose another, or leave ${front.option('allReduce')} to auto.`,
  checkCannotWrite: ({ path, cause }: AtPath & WithCause) =>
    `The check cannot write in ${path} (${cause}). Make room for 1 GiB there, or set TMPDIR to another folder.`,
  checkNotSaved: ({ path, cause }: AtPath & WithCause) =>
    `Its result cannot be saved as ${path} (${cause}). Make room or allow writing there.`,

  badWorkerAddress: ({ device }: { device: string }) =>
    `"${device}" is not a worker's address. Write rpc:HOST:PORT with a name or an IPv4 address, such as rpc:localhost:50052.`,
  workerCannotListen: ({ address, cause, isPortAtFault }: AtWorker & WithCause & { isPortAtFault: boolean }) =>
    `The worker cannot listen on ${address} (${cause}). ` +
    (isPortAtFault ? 'Choose another port.' : 'Give an IPv4 address of this machine as the host.'),
  workerUnreachable: ({ address, cause }: AtWorker & WithCause) =>
    `The worker at ${address} cannot be reached (${cause}). ${startWorker}`,
  workerHungUp: ({ address }: AtWorker) => `The worker at ${address} hung up. ${startWorker}`,
  notAWorker: ({ address }: AtWorker) => `The worker at ${address} is some other kind of server. ${startWorker}`,
  workerSilent: ({ address, seconds }: AtWorker & { seconds: number }) =>
    `The worker at ${address} did not answer in ${seconds} s. It serves one engine at a time, at one address: ` +
    'end the command or close the editor that holds it, or check the network.',
  otherWorkerProtocol: ({ address, theirs, ours }: AtWorker & { theirs: string; ours: string }) =>
    `The worker at ${address} speaks version ${theirs} of ggml's protocol, and this engine ${ours}. ${useSameVersion}`,
  otherWorkerHandshake: ({ address }: AtWorker) =>
    `The worker at ${address} asks for its key in another way. ${useSameVersion}`,

  workerKeyMissing: ({ address }: AtWorker, front: Front) =>
    `The worker at ${address} has a key that you do not have here. ` +
    `As the user who runs it, print its key with \`shardscope worker-key\`. ${front.remedies.addWorkerKey} ` +
    'If the key was renewed since the worker started, start the worker again.',
  notAWorkerKey: () =>
    "That is not a worker's key. Give the line that `shardscope worker-key` prints on the worker's machine.",
  workerKeyDamaged: ({ path }: AtPath) =>
    `Your workers' key in ${path} is damaged. Make another with \`shardscope worker-key --renew\`, and add it to each client.`,
  workerKeysNotKept: ({ path, cause }: AtPath & WithCause) =>
    `Workers' keys cannot be kept in ${path} (${cause}). Check its permissions, and the room on its disk.`,
};
