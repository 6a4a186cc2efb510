import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";

export interface Certificates {
  readonly authorityFile: string;
  readonly key: Buffer;
  readonly cert: Buffer;
}

/** A throwaway authority, and its certificate for `hosts`. Node cannot write one, so this needs `openssl`. */
export async function makeCertificates(directory: string, hosts: readonly string[]): Promise<Certificates> {
  const request = (name: string, ...rest: string[]): Promise<unknown> => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", `${name}.key`];
    const certificate = ["-x509", "-days", "2", "-subj", `/CN=Scripted ${name}`, "-out", `${name}.pem`];
    return execa("openssl", ["req", ...key, ...certificate, ...rest], { cwd: directory });
  };
  await request("authority");
  await request(
    "issuer",
    ...["-CA", "authority.pem", "-CAkey", "authority.key", "-addext", "basicConstraints=critical,CA:FALSE"],
    ...["-addext", `subjectAltName=${hosts.map((host) => `DNS:${host}`).join(",")}`],
  );
  const [key, cert] = [await readFile(join(directory, "issuer.key")), await readFile(join(directory, "issuer.pem"))];
  return { authorityFile: join(directory, "authority.pem"), key, cert };
}
