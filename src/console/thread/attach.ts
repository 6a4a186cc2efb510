import type { PromptOptions } from "agent-drover/client";

type Image = NonNullable<PromptOptions["images"]>[number];

/** Files from a picker, a paste or a drop, as the fields of a turn. */
export async function attachedFields(files: readonly File[]): Promise<PromptOptions> {
  if (files.length === 0) return {};
  const read = await Promise.all(files.map(async (file) => ({ file, base64: await dataUrlOf(file) })));
  const isImage = ({ file }: { file: File }): boolean => /^image\/(png|jpeg|gif|webp)$/.test(file.type);
  return {
    imageFallback: true,
    images: read.filter(isImage).map(({ file, base64 }) => ({ mimeType: file.type as Image["mimeType"], base64 })),
    attachments: read
      .filter((each) => !isImage(each))
      .map(({ file: { name, size }, base64 }) => (size > 0 ? { name, base64 } : { name, text: "" })),
  };
}

function dataUrlOf(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
