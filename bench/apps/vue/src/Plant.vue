<script setup>
import { ref } from "vue";
import { useRoute } from "vue-router";
import { load } from "./load.js";

const { id } = useRoute().params;
const plant = await load(`plant-${id}`);
const open = ref("Sowing");
</script>

<template>
  <div>
    <h1>Plant {{ id }}</h1>
    <p>{{ plant.text }}</p>
    <div class="nav nav-tabs" role="tablist">
      <button v-for="(_, name) in plant.tabs" :key="name" class="nav-link" :class="{ active: name === open }" role="tab" :aria-selected="name === open" @click="open = name">
        {{ name }}
      </button>
    </div>
    <div role="tabpanel" class="p-3">
      {{ plant.tabs[open] }}
      <a v-if="open === 'Harvest'" :href="plant.sheet">Data sheet</a>
    </div>
  </div>
</template>
