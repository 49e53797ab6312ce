export default { output: "export", distDir: "site", trailingSlash: true };
