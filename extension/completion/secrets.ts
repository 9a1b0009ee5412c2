const secretPaths = [
  /(^|\/)\.env(rc|[._-][^/]*)?$/,
  /\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|asc|tfvars|tfstate)$/,
  /(^|\/)id_(rsa|dsa|ecdsa|ed25519)[^/]*$/,
  /(^|\/)[._](netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)$/,
  /(^|\/)\.?(secrets?|credentials)(\.(json|ya?ml|toml|ini|xml|txt|properties))?$/,
  /(^|\/)\.(ssh|gnupg|aws|kube)\//,
];

const privateKey = /^-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----/m;

/** Errs towards yes: a missing suggestion costs less than a key in a prompt. */
export function looksLikeSecret(path: string, text: string): boolean {
  const normalized = path.replaceAll('\\', '/').toLowerCase();
  return secretPaths.some((pattern) => pattern.test(normalized)) || privateKey.test(text);
}
