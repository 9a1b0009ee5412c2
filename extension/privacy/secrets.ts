const secretPaths = [
  /(^|\/)\.env(rc|[._-][^/]*)?$/,
  /\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|asc|tfvars|tfvars\.json|tfstate|ovpn)$/,
  /(^|\/)id_(rsa|dsa|ecdsa|ed25519)[^/]*$/,
  /(^|\/)[._](netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)$/,
  /(^|\/)\.?(secrets?|credentials)(\.(json|ya?ml|toml|ini|xml|txt|properties))?$/,
  /(^|\/)\.(ssh|gnupg|aws|azure|kube)\//,
  /(^|\/)(\.docker\/config\.json|\.git\/config|\.dev\.vars|\.vault-token|kubeconfig|client_secret[^/]*\.json)$/,
];

/** Also where it is indented, as in YAML, or on one line, as in JSON. A mere mention has no key after it. */
const privateKey =
  /^[ \t]*-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----|PRIVATE KEY-----(\\[rn]|\s){1,8}[A-Za-z0-9+/]{40}|^PuTTY-User-Key-File-/m;

export const secretReason = 'This file looks like it holds secrets, so no model reads it.';

/** Errs towards yes: a missing suggestion costs less than a key in a prompt. */
export function isSecretPath(path: string): boolean {
  const normalized = path
    .replaceAll('\\', '/')
    .toLowerCase()
    .replace(/(\.(bak|old|orig|backup|save)|~)$/, '');
  return secretPaths.some((pattern) => pattern.test(normalized));
}

export function holdsPrivateKey(text: string): boolean {
  return (text.includes('PRIVATE KEY') || text.includes('PuTTY')) && privateKey.test(text);
}
