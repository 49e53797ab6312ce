<script setup>
import { RecycleScroller } from "vue-virtual-scroller";
import "vue-virtual-scroller/dist/vue-virtual-scroller.css";
import { load } from "./load.js";

const rows = await load("ledger");
</script>

<template>
  <div>
    <h1>Ledger</h1>
    <RecycleScroller v-slot="{ item }" :items="rows" :item-size="40" style="height: 400px">{{ item.text }}</RecycleScroller>
  </div>
</template>
