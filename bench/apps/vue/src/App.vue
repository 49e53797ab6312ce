<template>
  <nav class="nav bg-light">
    <RouterLink class="nav-link" to="/">Home</RouterLink>
    <RouterLink class="nav-link" to="/plants">Plants</RouterLink>
    <RouterLink class="nav-link" to="/gallery">Gallery</RouterLink>
    <RouterLink class="nav-link" to="/ledger">Ledger</RouterLink>
  </nav>
  <main class="container py-3">
    <RouterView v-slot="{ Component }">
      <Suspense v-if="Component" :key="$route.path">
        <component :is="Component" />
        <template #fallback><div class="spinner-border" /></template>
      </Suspense>
    </RouterView>
  </main>
</template>
