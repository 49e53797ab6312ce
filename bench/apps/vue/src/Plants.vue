<script setup>
import { ref } from "vue";
import { load } from "./load.js";

const list = ref(await load("plants-0"));

async function extend() {
  const { ids, next } = await load(list.value.next);
  list.value = { ids: [...list.value.ids, ...ids], next };
}
</script>

<template>
  <div>
    <h1>Plants</h1>
    <p v-for="id in list.ids" :key="id"><RouterLink :to="`/plants/${id}`">Plant {{ id }}</RouterLink></p>
    <button v-if="list.next" class="btn btn-primary" @click="extend">Load more</button>
  </div>
</template>
