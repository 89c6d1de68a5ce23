// Prints, as JSON, what a JavaScript program makes of a file: node ask.js PROGRAM FILE [LANGUAGE QUESTIONS]

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const [program, path, language, questions] = process.argv.slice(2);
const content = readFileSync(path, "utf8");

const programs = {
  async i18next() {
    const { default: i18next } = await import("i18next");
    await i18next.init({ lng: language, resources: { [language]: { translation: JSON.parse(content) } } });
    return JSON.parse(questions).map(([key, values]) => i18next.t(key, values));
  },

  async icu() {
    const { IntlMessageFormat } = await import("intl-messageformat");
    return JSON.parse(questions).map(([key, values]) => new IntlMessageFormat(JSON.parse(content)[key], language).format(values));
  },

  // The page as Docusaurus compiles it, with its own remark plugins.
  async docusaurus() {
    const { compileToJSX } = createRequire(import.meta.url)("@docusaurus/mdx-loader/lib/utils.js");
    const markdownConfig = {
      format: "mdx",
      mdx1Compat: { comments: true, admonitions: true, headingIds: true },
      anchors: { maintainCase: false },
      hooks: { onBrokenMarkdownLinks: "throw", onBrokenMarkdownImages: "throw" },
    };
    const options = { markdownConfig, admonitions: true, staticDirs: [], siteDir: "." };
    return (await compileToJSX({ filePath: path, fileContent: content, frontMatter: {}, options, compilerName: "server" })).content;
  },
};

console.log(JSON.stringify(await programs[program]()));
