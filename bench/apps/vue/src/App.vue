<template>
  <nav class="nav bg-light">
    <RouterLink class="nav-link" to="/">Home</RouterLink>
    <RouterLink class="nav-link" to="/plants">Plants</RouterLink>
    <RouterLink class="nav-link" to="/gallery">Gallery</RouterLink>
    <RouterLink class="nav-link" to="/ledger">Ledger</RouterLink>
  </nav>
  <main class="container py-3">
    <Suspense :key="$route.path">
      <RouterView />
      <template #fallback><div class="spinner-border" /></template>
    </Suspense>
  </main>
</template>
