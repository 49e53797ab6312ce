export const load = async (name) => (await fetch(`data/${name}.json`)).json();
