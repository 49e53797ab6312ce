<script setup>
import Lightbox from "photoswipe/lightbox";
import "photoswipe/style.css";
import { load } from "./load.js";

const photos = await load("gallery");
const dataSource = photos.map(({ full }) => ({ src: full, width: 1200, height: 900 }));
const lightbox = new Lightbox({ dataSource, pswpModule: () => import("photoswipe") });
lightbox.init();
</script>

<template>
  <div>
    <h1>Gallery</h1>
    <figure v-for="(photo, n) in photos" :key="n" class="figure m-2">
      <img :src="photo.small" alt="" style="cursor: pointer" @click="lightbox.loadAndOpen(n)" />
      <figcaption>{{ photo.text }}</figcaption>
    </figure>
  </div>
</template>
