/** Saves bytes as a file. They are never given a type that the browser would open as a page of this origin. */
export async function download(name: string, content: BodyInit): Promise<void> {
  const bytes = new Blob([await new Response(content).blob()], { type: "application/octet-stream" });
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(bytes), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
