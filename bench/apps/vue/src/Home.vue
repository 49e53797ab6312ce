<script setup>
import "swiper/css/bundle";
import { Navigation, Virtual } from "swiper/modules";
import { Swiper, SwiperSlide } from "swiper/vue";
import { load } from "./load.js";

const home = await load("home");
</script>

<template>
  <div>
    <h1>The seed bank</h1>
    <p>{{ home.text }}</p>
    <Swiper :modules="[Navigation, Virtual]" navigation virtual>
      <SwiperSlide v-for="(slide, n) in home.slides" :key="n" :virtual-index="n" class="text-center">
        <img :src="slide.picture" alt="" height="200" />
        <p>{{ slide.text }}</p>
      </SwiperSlide>
    </Swiper>
    <div id="questions" class="accordion">
      <div v-for="(answer, n) in home.answers" :key="n" class="accordion-item">
        <button class="accordion-button collapsed" data-bs-toggle="collapse" :data-bs-target="`#answer${n}`" aria-expanded="false">
          Question {{ n + 1 }}
        </button>
        <div :id="`answer${n}`" class="accordion-collapse collapse" data-bs-parent="#questions">
          <p class="accordion-body">{{ answer }}</p>
        </div>
      </div>
    </div>
    <button class="btn btn-link" data-bs-toggle="modal" data-bs-target="#hours">Opening hours</button>
    <div id="hours" class="modal fade" tabindex="-1">
      <div class="modal-dialog">
        <div class="modal-content p-3">
          <button class="btn-close" data-bs-dismiss="modal" aria-label="Close" />
          {{ home.hours }}
        </div>
      </div>
    </div>
  </div>
</template>
