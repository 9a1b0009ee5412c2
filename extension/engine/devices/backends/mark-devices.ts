import type { Device } from '../../addon';

const softwareRenderers = /llvmpipe|lavapipe|swiftshader|basic render driver/i;

/** Tells software from real cards, and marks a card that a better backend, earlier in the list, has too. */
export function markDevices(devices: Device[]): Device[] {
  // CUDA adds `-v1` for a virtual device.
  const cardOf = ({ slot }: Device): string | undefined => slot?.replace(/-v\d+$/, '');
  return devices.map((device) => {
    const first = device.slot === undefined ? device : devices.find((other) => cardOf(other) === cardOf(device));
    return {
      ...device,
      ...(softwareRenderers.test(device.description) && { kind: 'software' }),
      ...(first && first.backend !== device.backend && { sameAs: first.name }),
    };
  });
}
