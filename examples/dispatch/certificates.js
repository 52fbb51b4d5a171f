// A throwaway authority, with a certificate for servers on 127.0.0.1 and one for a dispatcher. It needs openssl.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export function makeCertificates(folder) {
  mkdirSync(folder, { recursive: true });
  function make(name, ...extensions) {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
    const issuer = name === 'ca' ? [] : ['-CA', 'ca.pem', '-CAkey', 'ca.key'];
    const more = extensions.flatMap((extension) => ['-addext', extension]);
    const args = [
      'req',
      '-x509',
      ...key,
      '-out',
      `${name}.pem`,
      '-subj',
      `/CN=${name}`,
      '-days',
      '2',
      ...issuer,
      ...more,
    ];
    execFileSync('openssl', args, { cwd: folder, stdio: 'pipe' });
    const read = (file) => readFileSync(join(folder, file), 'utf8');
    return { ca: read('ca.pem'), cert: read(`${name}.pem`), key: read(`${name}.key`) };
  }
  make('ca');
  const leaf = 'basicConstraints=critical,CA:FALSE';
  return {
    server: make('server', leaf, 'extendedKeyUsage=serverAuth', 'subjectAltName=IP:127.0.0.1'),
    client: make('client', leaf, 'extendedKeyUsage=clientAuth'),
  };
}
